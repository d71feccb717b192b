// Uses every function of ptxc.h, and fails an assertion if one misbehaves.
// usage: client LIBDEVICE.bc
#undef NDEBUG
#include <assert.h>
#include <ptxc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char KERNEL[] =
    "define ptx_kernel void @k.1(i8 %n, ptr %p, float %x) \"nvvm.reqntid\"=\"32,4\" {\n"
    "  %root = call afn float @llvm.sqrt.f32(float %x)\n"
    "  %exp = call float @__nv_expf(float %root)\n"
    "  %ratio = fdiv float %x, %exp\n"
    "  %old = atomicrmw fadd ptr %p, float %ratio acquire\n"
    "  call void @helper(float %old)\n"
    "  ret void\n"
    "}\n"
    "declare float @__nv_expf(float)\n"
    "declare void @helper(float)\n";

static int equal(const char *a, const char *b) { return a && strcmp(a, b) == 0; }

static ptxc_input text(const char *ir) {
  ptxc_input input = {"test.ll", ir, strlen(ir)};
  return input;
}

static void set(ptxc_options *options, const char *name, const char *value) {
  assert(ptxc_options_set(options, name, value) == PTXC_STATUS_OK);
}

static ptxc_result *compile(const ptxc_options *options, const char *ir) {
  ptxc_input input = text(ir);
  return ptxc_compile(options, &input, 1);
}

static void check_description(const ptxc_options *options) {
  ptxc_result *result = compile(options, KERNEL);
  const char *ptx = ptxc_result_text(result);
  assert(ptxc_result_status(result) == PTXC_STATUS_OK && strlen(ptx) == ptxc_result_text_size(result));
  assert(equal(ptxc_result_target(result), "sm_90a") && equal(ptxc_result_ptx_version(result), "8.3"));
  // What no option overrides is left to the IR.
  assert(strstr(ptx, "sqrt.approx.f32") && strstr(ptx, "div.rn.f32") && strstr(ptx, ".acquire.sys"));

  const ptxc_kernel *kernel = ptxc_result_kernel(result, 0);
  assert(equal(kernel->source_name, "k.1") && equal(kernel->name, "k_$_1") && !ptxc_result_kernel(result, 1));
  assert(kernel->parameter_count == 3 && kernel->parameters[1].kind == PTXC_PARAMETER_KIND_POINTER);
  assert(kernel->parameters[2].offset == 16 && kernel->parameters[2].size == 4);
  assert(kernel->directive_count == 1 && equal(kernel->directives[0].name, ".reqntid"));
  assert(kernel->directives[0].values[0] == 32 && kernel->directives[0].values[1] == 4);
  assert(equal(ptxc_result_undefined_symbol(result, 0), "helper") && !ptxc_result_undefined_symbol(result, 1));
  assert(equal(ptxc_result_renamed_symbol(result, 0)->name, "k_$_1") && !ptxc_result_renamed_symbol(result, 1));
  const ptxc_diagnostic *warning = ptxc_result_diagnostic(result, 0);
  assert(warning->severity == PTXC_SEVERITY_WARNING && warning->kind == PTXC_STATUS_OK);
  ptxc_result_free(result);
}

// Compiles KERNEL with one more setting, and looks for `expected` in the PTX.
static void check_setting(const ptxc_options *base, const char *name, const char *value, const char *expected) {
  ptxc_options *options = ptxc_options_clone(base);
  ptxc_result *before = compile(options, KERNEL);
  set(options, name, value);
  ptxc_result *after = compile(options, KERNEL);
  ptxc_options_free(options);
  if (strstr(ptxc_result_text(before), expected) || !strstr(ptxc_result_text(after), expected)) {
    fprintf(stderr, "%s=%s does not bring in %s:\n%s", name, value, expected, ptxc_result_text(after));
    abort();
  }
  ptxc_result_free(before);
  ptxc_result_free(after);
}

static void check_error(const ptxc_options *options, const char *ir, ptxc_status kind, size_t line) {
  ptxc_result *result = compile(options, ir);
  const ptxc_diagnostic *error = ptxc_result_diagnostic(result, 0);
  assert(ptxc_result_status(result) == kind && error->kind == kind && error->severity == PTXC_SEVERITY_ERROR);
  assert(equal(error->file, "test.ll") && error->line == line && strstr(error->rendered, error->message));
  assert(equal(ptxc_result_text(result), "") && !ptxc_result_target(result) && !ptxc_result_diagnostic(result, 1));
  ptxc_result_free(result);
}

static void count_and_run(void *calls, void (*job)(const void *), const void *argument) {
  ++*(int *)calls;
  job(argument);
}

static void check_thread_pool(const ptxc_options *base) {
  enum { FUNCTIONS = 6000, LINE = 80 };
  char *ir = malloc(FUNCTIONS * LINE), *end = ir;
  for (int index = 0; index < FUNCTIONS; ++index)
    end += sprintf(end, "define i32 @f%d(i32 %%n) {\n%%m = mul i32 %%n, %d\nret i32 %%m\n}\n", index, index);
  int calls = 0;
  ptxc_options *options = ptxc_options_clone(base);
  ptxc_options_set_thread_pool(options, count_and_run, &calls);
  ptxc_result *alone = compile(base, ir), *pooled = compile(options, ir);
  assert(calls > 0 && ptxc_result_status(pooled) == PTXC_STATUS_OK);
  assert(equal(ptxc_result_text(alone), ptxc_result_text(pooled)));
  ptxc_result_free(alone);
  ptxc_result_free(pooled);
  ptxc_options_free(options);
  free(ir);
}

int main(int count, char **arguments) {
  assert(count == 2);
  ptxc_options *options = ptxc_options_new();
  set(options, "target", "sm_90a");
  set(options, "ptx-version", "8.3");
  assert(ptxc_options_set(options, "target", "90") == PTXC_STATUS_INVALID_OPTION);
  assert(strstr(ptxc_options_error(options), "write it like sm_80"));
  assert(ptxc_options_set(options, "colour", "red") == PTXC_STATUS_INVALID_OPTION);

  set(options, "libdevice", "nowhere.bc");
  check_error(options, KERNEL, PTXC_STATUS_MISSING_TOOL, 9);
  check_error(options, "\ndefine", PTXC_STATUS_INVALID_INPUT, 2);
  check_error(options, "@x = thread_local global i32 0", PTXC_STATUS_UNSUPPORTED, 1);
  check_error(options, "@x = global i9000 0", PTXC_STATUS_LIMIT, 1);

  set(options, "libdevice", arguments[1]);
  check_description(options);
  check_setting(options, "division", "full", "div.full.f32");
  check_setting(options, "sqrt", "exact", "sqrt.rn.f32");
  check_setting(options, "ftz", "true", "div.rn.ftz.f32");
  check_setting(options, "atomics", "relax-all", "atom.global.add");
  check_setting(options, "launch-bounds", "k.1:maxnreg=40", ".maxnreg 40");
  check_setting(options, "opt-level", "0", "atom.acquire.sys.add");
  check_thread_pool(options);

  ptxc_input helper = text("define void @helper(float %x) { ret void }"), broken = text("define");
  ptxc_input libdevice = text("define float @__nv_expf(float %x) { ret float 42.0 }"), kernel = text(KERNEL);
  assert(ptxc_options_add_library(options, &broken) == PTXC_STATUS_INVALID_INPUT);
  assert(ptxc_options_add_library(options, &helper) == PTXC_STATUS_OK);
  assert(ptxc_options_set_libdevice(options, &libdevice) == PTXC_STATUS_OK);
  ptxc_result *ir = ptxc_compile_to_ir(options, &kernel, 1);
  assert(strstr(ptxc_result_text(ir), "fdiv") && !strstr(ptxc_result_text(ir), "call void @helper"));
  assert(!strstr(ptxc_result_text(ir), "ex2"));
  ptxc_result *good = ptxc_verify(&kernel, 1), *bad = ptxc_verify(&broken, 1);
  assert(ptxc_result_status(good) == PTXC_STATUS_OK && ptxc_result_status(bad) == PTXC_STATUS_INVALID_INPUT);

  ptxc_result_free(ir);
  ptxc_result_free(good);
  ptxc_result_free(bad);
  ptxc_result_free(NULL);
  ptxc_options_free(options);
  printf("ptxc %s works\n", ptxc_version());
  return 0;
}
