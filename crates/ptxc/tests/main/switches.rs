//! `switch`: its values, and the shapes that ptxas is known to get right.

use crate::support::{LEVELS, assembled, evaluate, options, pointwise};

#[test]
fn cases_are_reached_by_one_chain_or_one_table() {
    for (count, spacing, tables) in
        [(6u32, 1, 0), (15, 100, 0), (8, 2, 1), (16, 100, 1), (75, 1 << 25, 1)]
    {
        let cases: String =
            (0..count).map(|i| format!("i32 {}, label %c{} ", 5 + i * spacing, i % 3)).collect();
        let arm = |i| format!("c{i}:\n store volatile i32 {i}, ptr %pc\n br label %join\n");
        let code = format!(
            "switch i32 %a, label %c3 [ {cases} ]\n {} join:\n %r = load volatile i32, ptr %pc",
            (0..4).map(arm).collect::<String>()
        );
        let keys = (0..=count).flat_map(|i| [4 + i * spacing, 5 + i * spacing]);
        let rows: Vec<_> = keys.clone().map(|key| [key.into(), 0, 0]).collect();
        let arm_of =
            |key| (0..count).find(|i| 5 + i * spacing == key).map_or(3, |i| u128::from(i % 3));
        for level in LEVELS {
            let ptx =
                assembled(&pointwise("i32", "i32", &code), &options("sm_80").with_opt_level(level));
            assert_eq!(evaluate(&ptx, &rows), keys.clone().map(arm_of).collect::<Vec<_>>());
            assert_eq!(ptx.matches("brx.idx").count(), tables, "{ptx}");
            assert!(tables > 0 || !ptx.contains("setp.ge"), "{ptx}");
        }
    }
}
