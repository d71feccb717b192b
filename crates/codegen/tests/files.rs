//! Every `.ll` file under `tests/files` goes through the code generator alone, and then through
//! ptxas. Its snapshot lies beside it. `; target: sm_90` in a file takes the place of sm_80.

use std::path::Path;

use ptxc_codegen::{Options, generate};
use ptxc_ir::Workers;
use ptxc_kernel_metadata::{PtxVersion, Target};

fn check(path: &Path) {
    let text = std::fs::read_to_string(path).unwrap();
    let sm = text.lines().find_map(|line| line.strip_prefix("; target: ")).unwrap_or("sm_80");
    let target = Target::new(sm.parse().unwrap(), PtxVersion::new(8, 8)).unwrap();
    let (module, _) = ptxc_llvm_reader::read("test.ll", text.as_bytes()).unwrap();
    ptxc_ir::verify(&module).unwrap();
    let options = Options { lower_version: true, ..Options::new(target) };
    let ptx = generate(module, &options, Workers::default()).unwrap().ptx;
    if let Err(log) = ptxc_test_support::assemble_relocatable(&ptx) {
        panic!("{}: {log}\n{ptx}", path.display());
    }

    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(path.parent().unwrap());
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.remove_snapshot_suffix();
    settings.remove_input_file();
    let name = path.file_stem().unwrap().to_str().unwrap();
    settings.bind(|| insta::assert_snapshot!(name, &ptx[ptx.find(".version").unwrap()..]));
}

#[test]
fn files() {
    insta::glob!("files", "**/*.ll", check);
}
