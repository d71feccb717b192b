// Calls the adapter as XLA does with CUDA 12.9, on a module that XLA dumped, and prints the PTX.
// usage: adapter MODULE.ll SM CUDA_DATA_DIR [ftz | LLVM_OPTION | time]
//
// With `time`, it prints CPU microseconds instead: of the adapter's whole call, and of the same
// compilation with the module handed over as text.
#include <algorithm>
#include <ctime>
#include <iostream>

#include "llvm/IR/LLVMContext.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"
#include "ptxc.h"
#include "xla/service/gpu/llvm_gpu_backend/ptxc_backend.h"

static std::clock_t Fastest(const std::function<void()>& work) {
  std::clock_t best = CLOCKS_PER_SEC * 1000;
  for (int round = 0; round < 5; ++round) {
    std::clock_t start = std::clock();
    work();
    best = std::min(best, std::clock() - start);
  }
  return best;
}

static std::clock_t TimeAsText(const llvm::Module& module, const std::string& sm, const std::string& cuda) {
  ptxc_options* options = ptxc_options_new();
  ptxc_options_set(options, "target", sm.c_str());
  ptxc_options_set(options, "libdevice", xla::gpu::nvptx::LibDevicePath(cuda).c_str());
  ptxc_options_set(options, "division", "full");
  ptxc_options_set(options, "threads", "1");
  std::clock_t time = Fastest([&] {
    std::string text;
    llvm::raw_string_ostream(text) << module;
    ptxc_input input = {"text", text.data(), text.size()};
    ptxc_result* result = ptxc_compile(options, &input, 1);
    if (ptxc_result_status(result) != PTXC_STATUS_OK) std::abort();
    ptxc_result_free(result);
  });
  ptxc_options_free(options);
  return time;
}

int main(int count, char** arguments) {
  if (count < 4) return 2;
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module = llvm::parseIRFile(arguments[1], problem, context);
  if (!module) return problem.print(arguments[0], llvm::errs()), 2;

  const std::string sm = arguments[2], choice = count > 4 ? arguments[4] : "";
  const int number = std::stoi(sm.substr(3));
  const stream_executor::GpuComputeCapability gpu = {{number / 10, number % 10, sm.back() == 'a'}};
  xla::DebugOptions options = {arguments[3], choice == "ftz", {}};
  if (choice[0] == '-') options.extra_options[choice] = "";

  auto compile = [&] { return xla::gpu::ptxc::CompileToPtx(module.get(), gpu, options, nullptr, 88); };
  absl::StatusOr<std::string> ptx = compile();
  if (!ptx.ok()) return std::cerr << ptx.status() << '\n', 1;
  if (choice == "time") {
    std::cout << Fastest([&] { compile().IgnoreError(); }) << ' '
              << TimeAsText(*module, sm, options.cuda_data_dir) << '\n';
  } else {
    std::cout << *ptx;
  }
}
