#include "xla/service/gpu/llvm_gpu_backend/ptxc_backend.h"

#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/log/log.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Verifier.h"
#include "ptxc.h"
#include "xla/service/gpu/llvm_gpu_backend/nvptx_backend.h"
#include "xla/service/gpu/llvm_gpu_backend/nvptx_libdevice_path.h"
#include "xla/service/llvm_ir/llvm_command_line_options.h"
#include "xla/stream_executor/semantic_version.h"

namespace xla::gpu::ptxc {
namespace {

using Options = std::unique_ptr<ptxc_options, decltype(&ptxc_options_free)>;
using Result = std::unique_ptr<ptxc_result, decltype(&ptxc_result_free)>;

// New options that share the libdevice of earlier ones, so that it is read once.
Options OptionsWithLibdevice(const std::string& cuda_data_dir) {
  static auto& mutex = *new std::mutex;
  static auto& kept = *new std::map<std::string, ptxc_options*>;
  std::lock_guard<std::mutex> lock(mutex);
  ptxc_options*& options = kept[cuda_data_dir];
  if (options == nullptr) {
    options = ptxc_options_new();
    ptxc_options_set(options, "libdevice", nvptx::LibDevicePath(cuda_data_dir).c_str());
  }
  return Options(ptxc_options_clone(options), ptxc_options_free);
}

// Text would take a little longer in all. The symbol table is for linkers only.
llvm::SmallVector<char, 0> Bitcode(const llvm::Module& module) {
  llvm::SmallVector<char, 0> bytes;
  {
    llvm::BitcodeWriter writer(bytes);
    writer.writeModule(module);
    writer.writeStrtab();
  }
  return bytes;
}

const char* LastMessage(const ptxc_result* result) {
  const char* message = "";
  for (size_t index = 0; auto* diagnostic = ptxc_result_diagnostic(result, index); ++index) {
    message = diagnostic->rendered;
  }
  return message;
}

}  // namespace

absl::StatusOr<std::string> CompileToPtx(
    llvm::Module* module, stream_executor::GpuComputeCapability gpu_version,
    const DebugOptions& debug_options,
    std::function<void(llvm::TargetMachine*)> configure_target,
    std::optional<int> ptx_version) {
  auto with_llvm = [&](const std::string& reason) {
    VLOG(1) << "Compiling " << module->getName().str() << " with LLVM: " << reason;
    return nvptx::CompileToPtx(module, gpu_version, debug_options, configure_target, ptx_version);
  };
  if (module->empty() && module->global_empty()) return std::string();
  const auto* capability = gpu_version.cuda_compute_capability();
  if (capability == nullptr) return with_llvm("the GPU is not a CUDA GPU");
  if (configure_target || debug_options.xla_gpu_dump_llvmir() ||
      !llvm_ir::ExtractXlaBackendExtraOptions(debug_options.xla_backend_extra_options()).empty()) {
    return with_llvm("the options are about LLVM itself");
  }
  std::optional<stream_executor::SemanticVersion> version;
  if (ptx_version) version.emplace(*ptx_version / 10, *ptx_version % 10, 0);

  const bool flushes = debug_options.xla_gpu_ftz();
  std::vector<std::pair<const char*, std::string>> settings = {
      {"target", nvptx::GetSmName(*capability, version)},
      {"opt-level", absl::StrCat(debug_options.xla_backend_optimization_level())},
      // XLA's emitters have put its fast-math options into the IR's flags. Its backend adds only
      // -nvptx-prec-divf32=1.
      {"fp-contract", "on"},
      {"division", "full"},
      // Without xla_gpu_ftz, a function's own attributes stand, but libdevice does not flush.
      {flushes ? "ftz" : "reflect", flushes ? "true" : "__CUDA_FTZ=0"},
      // XLA compiles its modules in parallel.
      {"threads", "1"},
  };
  if (ptx_version) {
    settings.emplace_back("ptx-version", absl::StrCat(*ptx_version / 10, ".", *ptx_version % 10));
  }
  Options options = OptionsWithLibdevice(debug_options.xla_gpu_cuda_data_dir());
  for (const auto& [name, value] : settings) {
    if (ptxc_options_set(options.get(), name, value.c_str()) != PTXC_STATUS_OK) {
      return with_llvm(ptxc_options_error(options.get()));
    }
  }

  const llvm::SmallVector<char, 0> bitcode = Bitcode(*module);
  const ptxc_input input = {module->getModuleIdentifier().c_str(), bitcode.data(), bitcode.size()};
  Result result(ptxc_compile(options.get(), &input, 1), ptxc_result_free);
  switch (ptxc_result_status(result.get())) {
    case PTXC_STATUS_OK:
      return std::string(ptxc_result_text(result.get()), ptxc_result_text_size(result.get()));
    case PTXC_STATUS_UNSUPPORTED:
    case PTXC_STATUS_LIMIT:
      return with_llvm(LastMessage(result.get()));
    case PTXC_STATUS_INVALID_INPUT:
      // What LLVM finds well formed may be a construct that is newer than ptxc.
      if (!llvm::verifyModule(*module)) return with_llvm(LastMessage(result.get()));
      [[fallthrough]];
    default:
      return absl::InternalError(absl::StrCat("ptxc: ", LastMessage(result.get())));
  }
}

}  // namespace xla::gpu::ptxc
