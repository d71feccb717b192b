//! Asks the target for features, and remembers the PTX version that the answers rely on.

use ptxc_intrinsics::TextureMode;
use ptxc_ir::Refusal;
use ptxc_kernel_metadata::{Features, PtxVersion, Requirement, Target};

/// The version for a module with inline assembly, whose needs we cannot see: CUDA 12.9's.
const VERSION_FOR_ASSEMBLY: PtxVersion = PtxVersion::new(8, 8);

/// What the code generated so far needs of its target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    target: Target,
    features: Features,
    version: PtxVersion,
    /// Whether each [`TextureMode`] is used.
    texture_modes: [bool; 2],
}

impl Needs {
    pub fn new(target: Target) -> Self {
        let version = target.sm().lowest_ptx().unwrap_or(target.ptx());
        Self { target, features: Features::empty(), version, texture_modes: [false; 2] }
    }

    /// Whether the target has `features`. Ask only when a yes will be acted on.
    #[inline]
    pub fn uses(&mut self, features: Features) -> bool {
        let available = self.target.has(features);
        if available {
            self.features |= features;
        }
        available
    }

    pub fn has_used(self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// Notes that `what` needs `requirement`, or says that the target falls short.
    pub fn require(
        &mut self,
        requirement: Requirement,
        what: impl std::fmt::Display,
    ) -> Result<(), Refusal> {
        match requirement.lowest_ptx(self.target.sm()) {
            Some(version) if requirement.is_met_by(self.target) => {
                self.version = self.version.max(version);
                Ok(())
            }
            Some(_) => Err(Refusal::unsupported(format!(
                "{what} needs {requirement}, and the target is {}",
                self.target
            ))),
            None => Err(Refusal::unsupported(format!(
                "{what} needs {requirement}, and the target is {}",
                self.target.sm()
            ))),
        }
    }

    pub fn note_assembly(&mut self) {
        self.version = self.version.max(VERSION_FOR_ASSEMBLY.min(self.target.ptx()));
    }

    pub fn note_texture_mode(&mut self, mode: TextureMode) {
        self.texture_modes[mode as usize] = true;
    }

    pub fn texture_mode(self) -> Result<TextureMode, &'static str> {
        match self.texture_modes {
            [true, true] => {
                Err("one module cannot sample textures both with and without separate samplers")
            }
            [_, true] => Ok(TextureMode::Independent),
            [_, false] => Ok(TextureMode::Unified),
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.texture_modes =
            [0, 1].map(|mode| self.texture_modes[mode] || other.texture_modes[mode]);
        self.features |= other.features;
        self.version = self.version.max(other.version);
    }

    pub fn lowest_version(self) -> PtxVersion {
        let for_features = self.features.requirement().lowest_ptx(self.target.sm());
        for_features.map_or(self.version, |version| version.max(self.version))
    }
}
