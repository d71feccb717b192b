/* ptxc's implementation of the libNVVM interface: LLVM IR in, PTX out.
 *
 * Any function may be called from any thread, also on one program. A program must not be in use
 * while it is destroyed, or be compiled between asking for a size and fetching the text. */
#ifndef PTXC_NVVM_H
#define PTXC_NVVM_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  NVVM_SUCCESS = 0,
  NVVM_ERROR_OUT_OF_MEMORY = 1,            /* never returned */
  NVVM_ERROR_PROGRAM_CREATION_FAILURE = 2, /* never returned */
  NVVM_ERROR_IR_VERSION_MISMATCH = 3,      /* never returned: every version is read */
  NVVM_ERROR_INVALID_INPUT = 4,            /* a null buffer */
  NVVM_ERROR_INVALID_PROGRAM = 5,          /* a null program */
  NVVM_ERROR_INVALID_IR = 6,               /* verification failed; see the log */
  NVVM_ERROR_INVALID_OPTION = 7,           /* see the log */
  NVVM_ERROR_NO_MODULE_IN_PROGRAM = 8,
  NVVM_ERROR_COMPILATION = 9, /* see the log */
  NVVM_ERROR_CANCELLED = 10   /* never returned */
} nvvmResult;

/* Modules that are compiled together. */
typedef struct _nvvmProgram *nvvmProgram;

/* The name of a result code. The string is static. */
const char *nvvmGetErrorString(nvvmResult result);

/* Gives 2.0. */
nvvmResult nvvmVersion(int *major, int *minor);

/* Gives 2.0 for the IR and 3.2 for debug information. */
nvvmResult nvvmIRVersion(int *major, int *minor, int *debug_major, int *debug_minor);

/* Gives 22, the newest LLVM whose IR is read, for any architecture such as "compute_90". */
nvvmResult nvvmLLVMVersion(const char *architecture, int *major);

nvvmResult nvvmCreateProgram(nvvmProgram *program);

/* Frees the program and sets *program to null. */
nvvmResult nvvmDestroyProgram(nvvmProgram *program);

/* Copies a module, as text or bitcode. The log calls it `name`, which may be null. */
nvvmResult nvvmAddModuleToProgram(nvvmProgram program, const char *bytes, size_t size,
                                  const char *name);

/* The same for a library such as libdevice: only what the other modules use is taken from it.
 * The process keeps the last four, so adding the same bytes to another program costs little. */
nvvmResult nvvmLazyAddModuleToProgram(nvvmProgram program, const char *bytes, size_t size,
                                      const char *name);

/* Links the modules in order and compiles them. The options, with the default first:
 *
 *   -arch=compute_52, or any other target     -ftz=0|1         -prec-div=1|0
 *   -opt=3|2|1|0                              -fma=1|0         -prec-sqrt=1|0
 *
 * Two are ptxc's own:
 *
 *   -ptx-version=8.4       The `.version`. By default it is the lowest that the code needs, and at
 *                          least 8.8 with inline assembly.
 *   -relaxed-atomics=1|0   Whether a plain atomicAdd loses its ordering, as in libNVVM.
 *
 * -g, -generate-line-info, -jump-table-density=N, -maxreg=N and -Ofast-compile=0|min|mid|max are
 * accepted and change nothing. As with libNVVM, a limit on registers has to go to ptxas. Any other
 * option, -gen-lto among them, gives NVVM_ERROR_INVALID_OPTION. */
nvvmResult nvvmCompileProgram(nvvmProgram program, int option_count, const char **options);

/* Checks the options, and that the modules are well formed. */
nvvmResult nvvmVerifyProgram(nvvmProgram program, int option_count, const char **options);

/* The PTX of the last compilation. The size counts the terminating zero. */
nvvmResult nvvmGetCompiledResultSize(nvvmProgram program, size_t *size);
nvvmResult nvvmGetCompiledResult(nvvmProgram program, char *buffer);

/* The errors and warnings of the last compilation or verification, in the same way. */
nvvmResult nvvmGetProgramLogSize(nvvmProgram program, size_t *size);
nvvmResult nvvmGetProgramLog(nvvmProgram program, char *buffer);

#ifdef __cplusplus
}
#endif

#endif
