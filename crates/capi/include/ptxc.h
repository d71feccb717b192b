// ptxc, an NVPTX backend: LLVM IR in, PTX out. docs/c.md shows how to link and use it.
//
// Strings are UTF-8 and end in a zero. No pointer may be null unless its description says so.
// Any number of threads may compile with one ptxc_options, or read one ptxc_result, as long as
// none changes or frees it meanwhile.
//
// Generated from crates/capi/src by `PTXC_BLESS=1 cargo test -p ptxc-capi`.

#ifndef PTXC_H
#define PTXC_H

#include <stddef.h>
#include <stdint.h>

// The number in the shared library's SONAME. Under one number, releases only add: functions,
// settings, enumerators, and members at the end of the structs that ptxc hands out one at a time.
#define PTXC_ABI_VERSION 1

// How a call ended. Later releases may add failures.
typedef enum ptxc_status {
  // It succeeded.
  PTXC_STATUS_OK = 0,
  // The IR is malformed, or the modules and options contradict each other. Syntax from an LLVM
  // that is newer than ptxc looks the same.
  PTXC_STATUS_INVALID_INPUT = 1,
  // The IR is valid, but ptxc or the target cannot express it. Another backend may.
  PTXC_STATUS_UNSUPPORTED = 2,
  // The input is past one of the limits in docs/limits.md.
  PTXC_STATUS_LIMIT = 3,
  // libdevice is needed and cannot be read.
  PTXC_STATUS_MISSING_TOOL = 4,
  // There is no such setting or value.
  PTXC_STATUS_INVALID_OPTION = 5,
  // A bug in ptxc.
  PTXC_STATUS_INTERNAL_ERROR = 6,
} ptxc_status;

// How much a diagnostic matters.
typedef enum ptxc_severity {
  // Why an optimisation did not happen. Made only on request.
  PTXC_SEVERITY_REMARK = 0,
  // A decision that was expected, such as leaving out a directive that the target lacks.
  PTXC_SEVERITY_NOTE = 1,
  // Something that the caller probably did not mean.
  PTXC_SEVERITY_WARNING = 2,
  // The input is refused.
  PTXC_SEVERITY_ERROR = 3,
} ptxc_severity;

// What a kernel's parameter holds.
typedef enum ptxc_parameter_kind {
  // An integer.
  PTXC_PARAMETER_KIND_INTEGER = 0,
  // A floating-point number.
  PTXC_PARAMETER_KIND_FLOAT = 1,
  // An address.
  PTXC_PARAMETER_KIND_POINTER = 2,
  // A struct, an array or a vector, passed by value.
  PTXC_PARAMETER_KIND_COMPOSITE = 3,
} ptxc_parameter_kind;

// The options of a compilation. Keep them for the next one: they hold on to libdevice once it has
// been read, and so do their clones.
typedef struct ptxc_options ptxc_options;

// What a compilation gives back. All that it hands out lasts until it is freed.
typedef struct ptxc_result ptxc_result;

// One module of LLVM IR. It is read only during the call that takes it.
typedef struct ptxc_input {
  // What diagnostics call it.
  const char *name;
  // Text or bitcode.
  const void *bytes;
  // The number of bytes, without any terminating zero.
  size_t size;
} ptxc_input;

// A message about the input.
typedef struct ptxc_diagnostic {
  // How much it matters.
  enum ptxc_severity severity;
  // The kind of an error; `PTXC_STATUS_OK` for the other severities.
  enum ptxc_status kind;
  // What it says, without severity or place.
  const char *message;
  // The message as the command shows it, with the source line.
  const char *rendered;
  // The input's name; null if the message has no place in a text.
  const char *file;
  // The line, from 1; else 0.
  size_t line;
  // The column in characters, from 1; else 0.
  size_t column;
} ptxc_diagnostic;

// A kernel's parameter.
typedef struct ptxc_parameter {
  // What it holds.
  enum ptxc_parameter_kind kind;
  // Where it starts in a buffer that holds all arguments, in bytes.
  uint64_t offset;
  // Its size in bytes.
  uint64_t size;
  // Its alignment in bytes.
  uint64_t align;
} ptxc_parameter;

// A launch directive that was printed.
typedef struct ptxc_directive {
  // Its name in PTX, such as ".reqntid".
  const char *name;
  // Its numbers, and then zeros.
  uint32_t values[3];
} ptxc_directive;

// A kernel of the PTX.
typedef struct ptxc_kernel {
  // The name to launch it by.
  const char *name;
  // Its name in the IR, which differs only if PTX cannot take it.
  const char *source_name;
  // Its parameters, one for each in the IR.
  const struct ptxc_parameter *parameters;
  // How many parameters it has.
  size_t parameter_count;
  // Its directives.
  const struct ptxc_directive *directives;
  // How many directives it has.
  size_t directive_count;
} ptxc_kernel;

// A visible symbol whose name PTX cannot take.
typedef struct ptxc_renaming {
  // Its name in the IR.
  const char *source_name;
  // Its name in the PTX.
  const char *name;
} ptxc_renaming;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The release of the library, such as "0.1.0".
const char *ptxc_version(void);

// Links the inputs in order, optimises them and prints PTX. Never returns null.
struct ptxc_result *ptxc_compile(const struct ptxc_options *options,
                                 const struct ptxc_input *inputs,
                                 size_t count);

// Like `ptxc_compile`, but the result's text is the optimised IR, and it lists no symbols.
struct ptxc_result *ptxc_compile_to_ir(const struct ptxc_options *options,
                                       const struct ptxc_input *inputs,
                                       size_t count);

// Checks that each input is well formed. The result has only a status and diagnostics.
struct ptxc_result *ptxc_verify(const struct ptxc_input *inputs, size_t count);

// The defaults. They compile for sm_75.
struct ptxc_options *ptxc_options_new(void);

// A copy that shares libdevice and the libraries. It is cheap enough to make for each compilation.
struct ptxc_options *ptxc_options_clone(const struct ptxc_options *options);

// Frees the options, which may be null. Results do not depend on them.
void ptxc_options_free(struct ptxc_options *options);

// Changes a setting, or returns `PTXC_STATUS_INVALID_OPTION` and changes nothing. What is not set
// is left to the IR's flags and attributes. docs/c.md describes the settings:
//
// ```text
// target              sm_80, sm_90a, ...
// target-from-module  false | true
// ptx-version         8.7, ...
// opt-level           0 | 1 | 2 | 3
// fp-contract         off | on | fast | fast-honor-pragmas
// ftz                 false | true
// division            exact | exact-with-denormals | full | approx
// sqrt                exact | approx
// atomics             ordered | relax-plain | relax-all
// libnvvm-calls       false | true
// reflect             NAME=NUMBER; may be repeated
// launch-bounds       [KERNEL:]reqntid=32,4 maxnreg=64 ...; may be repeated
// libdevice           a path
// exports             names, one to a line
// threads             auto | 1 | 2 | ...
// debug               false | true
// remarks             false | true
// ```
enum ptxc_status ptxc_options_set(struct ptxc_options *options,
                                  const char *name,
                                  const char *value);

// Copies libdevice from memory, so that no file is read.
enum ptxc_status ptxc_options_set_libdevice(struct ptxc_options *options,
                                            const struct ptxc_input *libdevice);

// Copies a library, which defines what the inputs and earlier libraries leave undefined.
enum ptxc_status ptxc_options_add_library(struct ptxc_options *options,
                                          const struct ptxc_input *library);

// Lends ptxc the caller's threads. `broadcast` calls `job(argument)` on as many threads as `pool`
// can spare, at least one, and returns when all those calls have. `pool` may be null, and must
// outlive the options and their clones.
void ptxc_options_set_thread_pool(struct ptxc_options *options,
                                  void (*broadcast)(void *pool,
                                                    void (*job)(const void *argument),
                                                    const void *argument),
                                  void *pool);

// Why the last change failed, or "". The text lasts until the next change.
const char *ptxc_options_error(const struct ptxc_options *options);

// Whether the call succeeded, or the kind of its error, which is the last diagnostic.
enum ptxc_status ptxc_result_status(const struct ptxc_result *result);

// The PTX; "" after a failure.
const char *ptxc_result_text(const struct ptxc_result *result);

// The length of the text, without its terminating zero.
size_t ptxc_result_text_size(const struct ptxc_result *result);

// The PTX's `.target`, such as "sm_90a"; null if there is no PTX.
const char *ptxc_result_target(const struct ptxc_result *result);

// The PTX's `.version`, such as "8.0"; null if there is no PTX.
const char *ptxc_result_ptx_version(const struct ptxc_result *result);

// A diagnostic; null past the last.
const struct ptxc_diagnostic *ptxc_result_diagnostic(const struct ptxc_result *result,
                                                     size_t index);

// A kernel; null past the last.
const struct ptxc_kernel *ptxc_result_kernel(const struct ptxc_result *result, size_t index);

// A symbol that another module must define; null past the last. If there is any, assemble the
// PTX as relocatable code and link it.
const char *ptxc_result_undefined_symbol(const struct ptxc_result *result, size_t index);

// A symbol that was renamed; null past the last.
const struct ptxc_renaming *ptxc_result_renamed_symbol(const struct ptxc_result *result,
                                                       size_t index);

// Frees the result, which may be null.
void ptxc_result_free(struct ptxc_result *result);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PTXC_H */
