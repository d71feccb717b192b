//! The registers that the hardware fills.

use ptxc_kernel_metadata::{Features, PtxVersion, Requirement};

use crate::RegisterClass;
use crate::mnemonic::words;

/// Defines each register with its width and the targets that have it.
macro_rules! special_registers {
    ($($class:ident, $needs:expr => { $($variant:ident = $text:literal),* $(,)? })*) => {
        words! {
            /// A register that the hardware fills. Read it with `mov`.
            SpecialRegister { $($($variant = $text,)*)* }
        }

        impl SpecialRegister {
            /// The register's width.
            pub const fn class(self) -> RegisterClass {
                match self { $($(Self::$variant)|* => RegisterClass::$class,)* }
            }

            pub(crate) const fn requirement(self) -> Requirement {
                match self { $($(Self::$variant)|* => $needs,)* }
            }
        }
    };
}

special_registers! {
    B32, Requirement::NONE => {
        TidX = "%tid.x", TidY = "%tid.y", TidZ = "%tid.z",
        NtidX = "%ntid.x", NtidY = "%ntid.y", NtidZ = "%ntid.z",
        CtaidX = "%ctaid.x", CtaidY = "%ctaid.y", CtaidZ = "%ctaid.z",
        NctaidX = "%nctaid.x", NctaidY = "%nctaid.y", NctaidZ = "%nctaid.z",
        LaneId = "%laneid",
    }
    B64, Requirement::NONE => {
        Clock64 = "%clock64", GlobalTimer = "%globaltimer", GridId = "%gridid",
    }
    B32, Requirement::NONE => {
        WarpId = "%warpid", NwarpId = "%nwarpid", SmId = "%smid", NsmId = "%nsmid",
        LaneMaskEq = "%lanemask_eq", LaneMaskLe = "%lanemask_le", LaneMaskLt = "%lanemask_lt",
        LaneMaskGe = "%lanemask_ge", LaneMaskGt = "%lanemask_gt",
        Clock = "%clock", GlobalTimerLo = "%globaltimer_lo",
    }
    B32, Requirement::new(50, PtxVersion::new(4, 1)) => {
        DynamicSmemSize = "%dynamic_smem_size", TotalSmemSize = "%total_smem_size",
    }
    B32, Requirement::new(90, PtxVersion::new(8, 1)) => { AggrSmemSize = "%aggr_smem_size" }
    B32, Features::CLUSTERS.requirement() => {
        ClusterIdX = "%clusterid.x", ClusterIdY = "%clusterid.y", ClusterIdZ = "%clusterid.z",
        NclusterIdX = "%nclusterid.x", NclusterIdY = "%nclusterid.y", NclusterIdZ = "%nclusterid.z",
        ClusterCtaidX = "%cluster_ctaid.x", ClusterCtaidY = "%cluster_ctaid.y",
        ClusterCtaidZ = "%cluster_ctaid.z", ClusterNctaidX = "%cluster_nctaid.x",
        ClusterNctaidY = "%cluster_nctaid.y", ClusterNctaidZ = "%cluster_nctaid.z",
        ClusterCtaRank = "%cluster_ctarank", ClusterNctaRank = "%cluster_nctarank",
    }
    Pred, Features::CLUSTERS.requirement() => { IsExplicitCluster = "%is_explicit_cluster" }
}

impl SpecialRegister {
    /// Whether `mov` may read it into a narrower register, as PTX's first versions did.
    pub(crate) const fn was_narrower(self) -> bool {
        (self as u8) <= Self::NctaidZ as u8 || matches!(self, Self::GridId)
    }
}
