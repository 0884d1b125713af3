// Command lists, of both kinds.
#pragma once

#include "Timeline.h"

namespace gpuprim::test_driver {

/// Only an immediate list runs commands as a queue.
struct CommandList : Queue {
  static constexpr std::string_view kindName = "command list";

  void append(Command command);

  bool isImmediate = false;
  bool isClosed = false;
  std::vector<Command> recorded;
};

/// Adds the calls that begin with zeCommandListAppend.
void offerAppends(ze_command_list_dditable_t &table);

} // namespace gpuprim::test_driver
