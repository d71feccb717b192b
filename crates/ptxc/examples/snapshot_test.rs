//! How a frontend pins its PTX: `cargo test -p ptxc --example snapshot_test`.

use ptxc::{Input, Options};

/// Stands for the frontend under test.
fn frontend(value: u32, sm: &str) -> Result<String, Box<dyn std::error::Error>> {
    let ir = format!(
        r#"define ptx_kernel void @fill(ptr %out) "nvvm.reqntid"="32" "nvvm.maxclusterrank"="2" {{
             store i32 {value}, ptr %out
             ret void
           }}"#
    );
    Ok(ptxc::compile([Input::new("fill.ll", &ir)], &Options::new(sm.parse()?))?.into_ptx())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    print!("{}", frontend(7, "sm_90")?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use ptxc::testing::Ptxas;

    use super::frontend;

    /// With CUDA installed, `Ptxas::find()` does this.
    fn ptxas() -> Ptxas {
        Ptxas::at(ptxc_test_support::cuda_home().join("bin/ptxas"))
    }

    #[test]
    fn fill() {
        for sm in ["sm_80", "sm_90"] {
            let ptx = frontend(7, sm).unwrap();
            insta::assert_snapshot!(sm, ptxas().vouch(&ptx));
        }
    }

    #[test]
    #[should_panic(expected = "maxclusterrank")]
    fn text_that_does_not_assemble_never_reaches_a_snapshot() {
        ptxas().vouch(&frontend(7, "sm_90").unwrap().replace("sm_90", "sm_80"));
    }
}
