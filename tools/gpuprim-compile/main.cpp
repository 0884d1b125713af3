// Compiles an MLIR file to a bundle.
#include "KernelFiles.h"

#include "gpuprim/Compiler.h"
#include "gpuprim/Planner/Target.h"
#include "gpuprim/Support/File.h"

#include <CLI/CLI.hpp>

#include <filesystem>
#include <iostream>

using namespace gpuprim;

namespace {

struct Request {
  std::string input;
  std::string output;
  std::string kernelFolder;
  bool explain = false;
  CompileOptions options;
};

std::string listTargets() {
  std::string names;
  for (const Target &target : getTargets())
    names.append(names.empty() ? "" : ", ").append(target.name);
  return names;
}

void declareFlags(CLI::App &app, Request &request) {
  app.add_option("input", request.input, "MLIR text or bytecode; - reads stdin")
      ->type_name("FILE")
      ->required();
  app.add_option(
         "--target", request.options.targets,
         "A GPU to compile for; repeat it to put several in one bundle:\n" +
             listTargets())
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->required();
  app.add_option("-o,--output", request.output, "The bundle to write")
      ->type_name("FILE");
  app.add_option("--dump-kernels", request.kernelFolder,
                 "Write each kernel there, as a .spv or .ptx file")
      ->type_name("DIR");
  app.add_flag(
      "--explain", request.explain,
      "Print each function's launches, plans, workspace and bytes moved");
  app.add_option("--format", request.options.format,
                 "spirv or ptx, in place of the target's own format")
      ->type_name("NAME");
  app.add_option("--candidate", request.options.candidate,
                 "Take the planner's N-th plan; 0, the default, is its best")
      ->type_name("N");
  app.add_flag_callback(
      "--no-fuse", [&] { request.options.fuse = false; },
      "Give each primitive a launch of its own");
  app.add_flag("--remarks", request.options.remarks,
               "Say why two ops were not fused");
  app.add_flag("--drop-assertions", request.options.dropAssertions,
               "Take ops whose body has a cf.assert, without the check");
  app.footer(
      "Example:\n  gpuprim-compile model.mlir --target=xe-hpc -o model.gpb");
}

Status writeOutputs(const Request &request, std::string_view bundle) {
  std::vector<OutputFile> files;
  if (!request.output.empty())
    files.push_back({request.output, bundle});
  if (request.kernelFolder.empty())
    return writeFiles(files);

  Result<std::vector<KernelFile>> kernels = getKernelFiles(bundle);
  GPUPRIM_TRY(kernels);
  std::filesystem::path folder = request.kernelFolder;
  for (const KernelFile &kernel : *kernels)
    files.push_back({folder / kernel.name, kernel.contents});
  std::error_code error;
  bool isNew = std::filesystem::create_directories(folder, error);
  if (error)
    return makeError("cannot create ", folder, ": ", error.message());
  Status written = writeFiles(files);
  if (!written && isNew)
    std::filesystem::remove(folder, error);
  return written;
}

Status run(Request &request) {
  if (request.output.empty() && request.kernelFolder.empty() &&
      !request.explain)
    return makeError("nothing to do; give -o, --dump-kernels or --explain");
  request.options.measureTraffic = request.explain;
  bool isPiped = request.input == "-";
  std::error_code ignored;
  if (!isPiped &&
      std::filesystem::equivalent(request.input, request.output, ignored))
    return makeError("the bundle would overwrite its source, ", request.input);
  Result<std::string> source =
      readFile(isPiped ? "/dev/stdin" : request.input, file_limit::source);
  GPUPRIM_TRY(source);

  request.options.sourceName = isPiped ? "<stdin>" : request.input;
  Result<Compilation> compiled = Compiler().compile(*source, request.options);
  GPUPRIM_TRY(compiled);
  GPUPRIM_TRY(writeOutputs(
      request, std::string(compiled->bundle.begin(), compiled->bundle.end())));
  std::cerr << compiled->remarks;
  if (request.explain)
    std::cout << compiled->explanation;
  return {};
}

} // namespace

int main(int argc, char **argv) try {
  CLI::App app("Compiles functions of gpuprim and linalg ops to a bundle of "
               "GPU kernels.",
               "gpuprim-compile");
  Request request;
  declareFlags(app, request);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : 1;
  }

  Status status = run(request);
  if (status)
    return 0;
  // Editors find a diagnostic by the location that starts its line.
  const std::string &message = status.error().message;
  bool isDiagnostic = message.find(": error: ") != std::string::npos;
  std::cerr << (isDiagnostic ? "" : "gpuprim-compile: ") << message << '\n';
  return 1;
} catch (const std::exception &error) {
  std::cerr << "gpuprim-compile: " << error.what() << '\n';
  return 1;
}
