// A problem that is being put together from a line of a log.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace gpuprim::bench {

struct LogDraft {
  /// The entries of each benchdnn option, which `+` joins.
  std::map<std::string, std::vector<std::string>> options;
  /// Where the replay must choose, because the log does not say.
  std::set<std::string> notes;

  void add(const std::string &option, std::string_view entry) {
    options[option].emplace_back(entry);
  }
};

} // namespace gpuprim::bench
