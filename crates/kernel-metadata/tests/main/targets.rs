//! Architectures, versions, features and requirements.

use ptxc_kernel_metadata::{Features, PtxVersion, Requirement, Sm, Target};

fn target(sm: &str, ptx: &str) -> Target {
    Target::new(sm.parse().unwrap(), ptx.parse().unwrap()).unwrap()
}

fn refusal(sm: &str, ptx: &str) -> String {
    let parsed = sm.parse().and_then(|sm| Target::new(sm, ptx.parse()?));
    parsed.unwrap_err().to_string()
}

#[test]
fn bad_targets_are_refused_with_the_cause() {
    for text in ["", "90", "sm_", "sm_a", "sm_90b", "sm_90aa", "sm_9é", "sm_99999", "gfx90a"] {
        assert!(refusal(text, "8.0").contains("is not a target"), "{text}");
    }
    for text in ["sm_35", "sm_81", "sm_80a", "sm_90f", "sm_1000"] {
        assert!(refusal(text, "8.0").contains("the known targets are sm_50, sm_52"), "{text}");
    }
    assert_eq!(refusal("sm_90a", "7.8"), "sm_90a needs PTX 8.0 or later, not 7.8");
    assert_eq!(refusal("sm_80", "7.9"), "there is no PTX version 7.9; the next one is 8.0");
    assert_eq!(refusal("sm_80", "87"), "\"87\" is not a PTX version; write it like 8.7");
}

#[test]
fn a_newer_target_needs_a_version() {
    let error = "sm_130".parse::<Target>().unwrap_err();
    assert!(error.to_string().contains("give a PTX version"));

    let newer = target("sm_130a", "10.0");
    assert!(!newer.sm().is_known());
    assert_eq!(newer.features(), Features::all());
    assert_eq!(newer.sm().limits(), None);
}

#[test]
fn a_feature_needs_both_the_architecture_and_the_version() {
    assert!(target("sm_90", "8.0").has(Features::PACKED_I16));
    assert!(!target("sm_90", "7.8").has(Features::PACKED_I16));
    assert!(!target("sm_89", "8.0").has(Features::PACKED_I16));
    assert_eq!(target("sm_50", "4.0").features(), Features::MANAGED_VARIABLES);

    let both = Features::CLUSTERS | Features::REGISTERS_128;
    assert_eq!(both.requirement().to_string(), "sm_90 and PTX 8.3");
    assert_eq!(target("sm_70", "8.0").max_kernel_parameter_bytes(), 4352);
    assert_eq!(target("sm_70", "8.1").max_kernel_parameter_bytes(), 32764);
}

fn meeting(requirement: Requirement) -> String {
    let versions =
        Sm::known().filter_map(|sm| Some(format!("{sm}:{}", requirement.lowest_ptx(sm)?)));
    versions.collect::<Vec<_>>().join(" ")
}

#[test]
fn specific_targets_do_not_carry_over_to_later_ones() {
    const V8_6: PtxVersion = PtxVersion::new(8, 6);
    const THOR: Requirement = Requirement::any_of(&[(Sm::architecture(101), V8_6)]);
    assert_eq!(meeting(THOR), "sm_101a:8.6 sm_110a:9.0");

    const MIXED: Requirement = Requirement::any_of(&[
        (Sm::architecture(100), V8_6),
        (Sm::architecture(120), V8_6),
        (Sm::family(100), PtxVersion::new(8, 8)),
    ]);
    assert_eq!(meeting(MIXED), "sm_100a:8.6 sm_100f:8.8 sm_103a:8.8 sm_103f:8.8 sm_120a:8.7");
    assert_eq!(MIXED.to_string(), "sm_100a/sm_120a and PTX 8.6, or sm_100f and PTX 8.8");
    assert_eq!(MIXED.at_least(120, PtxVersion::new(9, 0)).to_string(), "sm_120a and PTX 9.0");
}

#[test]
fn a_removed_instruction_is_met_only_by_earlier_targets_or_versions() {
    let requirement =
        Requirement::new(61, PtxVersion::new(6, 0)).removed_in(70, PtxVersion::new(6, 4));
    let is_met = |sm: &str, ptx: &str| {
        requirement.is_met_by(Target::new(sm.parse().unwrap(), ptx.parse().unwrap()).unwrap())
    };
    assert!(is_met("sm_62", "8.0") && is_met("sm_75", "6.3"));
    assert!(!is_met("sm_75", "6.4") && !is_met("sm_80", "7.0"));
    assert_eq!(requirement.lowest_ptx("sm_80".parse().unwrap()), None);
    assert_eq!(requirement.to_string(), "sm_61 and PTX 6.0 (removed from sm_70 on in PTX 6.4)");
}

#[test]
fn a_suffix_narrows_the_gpus_that_run_a_target() {
    let gpus = |target: &str| {
        let target: Sm = target.parse().unwrap();
        [80, 90, 100, 103, 120].map(|number| target.runs_on(Sm::new(number)))
    };
    assert_eq!(gpus("sm_90"), [false, true, true, true, true]);
    assert_eq!(gpus("sm_90a"), [false, true, false, false, false]);
    assert_eq!(gpus("sm_100f"), [false, false, true, true, false]);
}
