// Compiles a module on several threads, and prints the PTX.
// usage: client MODULE.ll LIBDEVICE.bc
#include <cassert>
#include <fstream>
#include <future>
#include <iostream>
#include <iterator>
#include <string>
#include <vector>

#include "nvvm.h"

struct Outcome {
  nvvmResult result;
  std::string ptx, log;
};

static std::string contents(const char *path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

static std::string text(nvvmProgram program, nvvmResult (*get_size)(nvvmProgram, size_t *),
                        nvvmResult (*get)(nvvmProgram, char *)) {
  size_t size = 0;
  assert(get_size(program, &size) == NVVM_SUCCESS);
  std::vector<char> buffer(size, 'x');
  assert(get(program, buffer.data()) == NVVM_SUCCESS && buffer.back() == '\0');
  return buffer.data();
}

static Outcome run(const std::string &ir, const std::string &libdevice,
                   std::vector<const char *> options, decltype(nvvmCompileProgram) *step) {
  nvvmProgram program;
  assert(nvvmCreateProgram(&program) == NVVM_SUCCESS);
  assert(step(program, 0, nullptr) == NVVM_ERROR_NO_MODULE_IN_PROGRAM);
  assert(nvvmAddModuleToProgram(program, nullptr, 0, nullptr) == NVVM_ERROR_INVALID_INPUT);
  assert(nvvmAddModuleToProgram(program, ir.c_str(), ir.size() + 1, "xla.ll") == NVVM_SUCCESS);
  assert(nvvmLazyAddModuleToProgram(program, libdevice.data(), libdevice.size(), nullptr) ==
         NVVM_SUCCESS);
  Outcome outcome = {step(program, static_cast<int>(options.size()), options.data()),
                     text(program, nvvmGetCompiledResultSize, nvvmGetCompiledResult),
                     text(program, nvvmGetProgramLogSize, nvvmGetProgramLog)};
  assert(nvvmDestroyProgram(&program) == NVVM_SUCCESS && program == nullptr);
  assert(nvvmDestroyProgram(&program) == NVVM_ERROR_INVALID_PROGRAM);
  return outcome;
}

int main(int, char **arguments) {
  const std::string ir = contents(arguments[1]), libdevice = contents(arguments[2]);
  int version[4];
  assert(nvvmIRVersion(version, version + 1, version + 2, version + 3) == NVVM_SUCCESS);
  assert(version[0] == 2 && version[1] == 0 && version[2] == 3 && version[3] == 2);
  assert(nvvmLLVMVersion("compute_90", version) == NVVM_SUCCESS && version[0] == 22);
  assert(nvvmLLVMVersion("compute_13", version) == NVVM_ERROR_INVALID_INPUT);
  assert(nvvmGetErrorString(NVVM_ERROR_INVALID_IR) == std::string("NVVM_ERROR_INVALID_IR"));
  assert(nvvmCompileProgram(nullptr, 0, nullptr) == NVVM_ERROR_INVALID_PROGRAM);

  for (const char *option : {"-gen-lto", "-numba-debug", "-arch=compute_13", "-ftz=2"}) {
    Outcome refused = run(ir, libdevice, {option}, nvvmCompileProgram);
    assert(refused.result == NVVM_ERROR_INVALID_OPTION && refused.ptx.empty());
    assert(refused.log.find(option) != std::string::npos);
  }
  assert(run(ir, libdevice, {}, nvvmVerifyProgram).result == NVVM_SUCCESS);
  assert(run("\ndefine", libdevice, {}, nvvmVerifyProgram).result == NVVM_ERROR_INVALID_IR);
  Outcome broken = run("\ndefine", libdevice, {}, nvvmCompileProgram);
  assert(broken.result == NVVM_ERROR_COMPILATION && broken.log.find("error: xla.ll:2:") == 0);

  const std::vector<const char *> options = {"-arch=compute_80", "-fma=0", "-prec-div=0"};
  std::vector<std::future<Outcome>> threads;
  for (int index = 0; index < 8; ++index)
    threads.push_back(std::async(std::launch::async, run, ir, libdevice, options, nvvmCompileProgram));
  Outcome compiled = run(ir, libdevice, options, nvvmCompileProgram);
  assert(compiled.result == NVVM_SUCCESS && compiled.log.empty());
  for (auto &thread : threads) assert(thread.get().ptx == compiled.ptx);
  std::cout << compiled.ptx;
}
