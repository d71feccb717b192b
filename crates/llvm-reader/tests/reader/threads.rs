//! Threads change nothing of what is read.

use std::sync::atomic::{AtomicUsize, Ordering};

use ptxc_ir::{ThreadPool, Workers};
use ptxc_test_support::{files_below, shared};

struct Pool {
    threads: usize,
    broadcasts: AtomicUsize,
}

impl ThreadPool for Pool {
    fn broadcast(&self, job: &(dyn Fn() + Sync)) {
        self.broadcasts.fetch_add(1, Ordering::Relaxed);
        std::thread::scope(|scope| (0..self.threads).for_each(|_| drop(scope.spawn(job))));
    }

    fn threads(&self) -> usize {
        self.threads
    }
}

/// Compares the tables and every index into them too. Returns how often the pool was asked.
#[track_caller]
fn assert_same_on(threads: usize, name: &str, text: &[u8]) -> usize {
    let read = |workers| match ptxc_llvm_reader::read_with(
        name,
        text,
        ptxc_llvm_reader::Detail::Lines,
        workers,
    ) {
        Ok((module, warnings)) => {
            let nodes = module.definitions().flat_map(|(_, body)| {
                body.values().map(|value| (body[value], body.location(value)))
            });
            format!("{module}{:?}{:?}{warnings:?}", module.context, nodes.collect::<Vec<_>>())
        }
        Err(error) => error.to_string(),
    };
    let pool = Pool { threads, broadcasts: AtomicUsize::new(0) };
    assert!(read(Workers(Some(&pool))) == read(Workers(None)), "{name} differs");
    pool.broadcasts.into_inner()
}

/// Functions whose types, signatures, assembly, intrinsics and files are partly new, partly known.
fn module() -> String {
    let function = |index: usize| {
        let (number, node) = (index * index % 401, 3 * index);
        let register = ["tid.x", "ntid.y", "ctaid.z", "laneid"][index / 300];
        format!(
            "define void @f{index}(ptr %p) {{
               %v = load {{ [{number} x i8], i32 }}, ptr %p, !dbg !{node}
               call void %p({{ [{number} x i8], i32 }} %v, ptr byval([{index} x i16]) %p) odd{}
               call void asm sideeffect \"nanosleep.u32 {number};\", \"\"()
               call i32 @llvm.nvvm.read.ptx.sreg.{register}()
               store i8 1, ptr %p, !tbaa !9000
               ret void
             }}
             !{node} = !DILocation(line: 7, scope: !{})
             !{1} = !DISubprogram(file: !{})
             !{2} = !DIFile(filename: \"{number}.cu\", directory: \"\")\n",
            index / 500,
            node + 1,
            node + 2
        )
    };
    let types = "!9000 = !{!9001, !9001, i64 0}\n!9001 = !{!\"char\", !9002, i64 0}\n!9002 = !{!\"root\"}\n";
    (0..1200).map(function).chain([types.to_owned()]).collect()
}

#[test]
fn tables_and_warnings_come_in_the_order_of_the_text() {
    let text = module();
    assert_eq!(crate::warnings(&text).len(), 3);
    for threads in [2, 3, 5] {
        assert_eq!(assert_same_on(threads, "test.ll", text.as_bytes()), 2);
    }
}

#[test]
fn the_first_error_is_reported() {
    let text = module().replace("nanosleep.u32 4;\", \"\"()", "\", \"r\"(i32 %missing)");
    assert!(crate::try_read("test.ll", text.as_bytes()).unwrap_err().contains("%missing"));
    assert_eq!(assert_same_on(4, "test.ll", text.as_bytes()), 1);
}

#[test]
#[ignore = "needs the shared corpus"]
fn with_corpus_every_file_reads_the_same_on_threads() {
    let check = |path: &std::path::PathBuf| {
        assert_same_on(3, &path.display().to_string(), &std::fs::read(path).unwrap())
    };
    assert!(files_below(&shared().join("corpus"), "ll").iter().map(check).sum::<usize>() > 0);
}
