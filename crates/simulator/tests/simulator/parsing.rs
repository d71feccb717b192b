//! Text that is odd, wrong or damaged.

use ptxc_simulator::{ErrorKind, Simulator};

use crate::calls::FACTORIAL;
use crate::harness::{HEADER, Kernel, Random};

#[test]
fn files_as_editors_and_compilers_save_them() {
    let mut kernel = Kernel::with_declarations(
        ".file 1 \"C:\\\\é {\\\".cu\", 0, 0\n.section .debug_str { name: .b8 0 .b32 .debug_info+4 }",
        ".loc 1 2 3, function_name name+1, inlined_at 1 1 1\n.pragma \"nounroll\";
        /* é */ {.reg.b64 x; mov .b64 x, 1; mov.b64 %d0, x;} // }\n",
    );
    kernel.ptx = format!("\u{feff}{}\0", kernel.ptx.replace('\n', "\r\n"));
    kernel.expect(|_| 1);
}

#[test]
fn refusals_name_the_line() {
    use ErrorKind::{InvalidPtx, ResourceLimit, Unsupported};
    for (text, kind, message) in [
        (".entry k() { bra nowhere; }", InvalidPtx, "label `nowhere`"),
        (".entry k() { ret }", InvalidPtx, "found `}`"),
        (".entry k() { ret;", InvalidPtx, "the end of the text"),
        (".global .b8 a[1] = {1, 2};", InvalidPtx, "too many initialisers"),
        ("/* ", InvalidPtx, "never closed"),
        (".address_size 32", Unsupported, "64"),
        (".global .b64 a[4000000000][4000000000];", ResourceLimit, "larger than"),
        (".global .b8 a[4000000000];", ResourceLimit, "global memory"),
        (&format!(".entry k() {}", "{".repeat(100_000)), ResourceLimit, "nested"),
        (&format!(".global .b8 a = {}", "(".repeat(100_000)), ResourceLimit, "nested"),
    ] {
        let error = Simulator::new(&format!("{HEADER}{text}")).unwrap_err();
        assert_eq!((error.kind(), error.line()), (kind, Some(4)), "{error}");
        assert!(error.to_string().contains(message), "{error}");
    }
}

/// Splits before each dot and space, and around punctuation.
fn words(text: &str) -> Vec<&str> {
    let mut starts = vec![0];
    for (index, mark) in text.match_indices(|c| ". ,;[]{}()".contains(c)) {
        starts.push(index + usize::from(mark != "."));
        starts.push(index);
    }
    starts.push(text.len());
    starts.sort_unstable();
    starts.windows(2).map(|pair| &text[pair[0]..pair[1]]).filter(|word| !word.is_empty()).collect()
}

/// Mutates the instructions of the other tests. Set `PTXC_FUZZ_RUNS` for a longer run.
#[test]
fn damaged_kernels_never_panic() {
    let runs = std::env::var("PTXC_FUZZ_RUNS").map_or(4000, |runs| runs.parse().unwrap());
    let sources = [
        include_str!("arithmetic.rs"),
        include_str!("memory.rs"),
        include_str!("threads.rs"),
        include_str!("matrix.rs"),
        include_str!("calls.rs"),
        include_str!("faults.rs"),
        include_str!("hopper.rs"),
        include_str!("races.rs"),
    ];
    let strings = sources.iter().flat_map(|source| source.split('"').skip(1).step_by(2));
    let snippets: Vec<Vec<&str>> = strings.filter(|text| text.contains('%')).map(words).collect();
    let vocabulary = snippets.concat();
    let is_like = |a: &str, b: &str| a.as_bytes()[0] == b.as_bytes()[0];
    let mut random = Random(7);
    let mut finished = 0;
    for _ in 0..runs {
        let mut body = snippets[random.below(snippets.len())].clone();
        for _ in 0..=random.below(3) {
            let (place, any) = (random.below(body.len()), random.below(4) == 0);
            let mut candidates =
                std::iter::repeat_with(|| vocabulary[random.below(vocabulary.len())]);
            body[place] = candidates.find(|word| any || is_like(word, body[place])).unwrap();
        }
        let mut kernel = Kernel::with_declarations(FACTORIAL, &(body.concat() + ";")).threads(32);
        if random.below(2) == 0 {
            kernel = kernel.fused();
        }
        if random.below(4) == 0 {
            kernel = kernel.watched();
        }
        let outcome = std::panic::catch_unwind(|| kernel.try_run().is_ok());
        finished += usize::from(outcome.unwrap_or_else(|_| panic!("{}", kernel.ptx)));
    }
    assert!(finished > runs / 10, "only {finished} mutants ran to their end");
}
