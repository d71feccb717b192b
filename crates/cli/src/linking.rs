//! The flags about linking.

use std::path::PathBuf;

use clap::Args;
use ptxc::Options;

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Linking")]
pub struct Arguments {
    /// NVIDIA's libdevice.10.bc [default: found in the CUDA installation when first needed]
    #[arg(long, value_name = "FILE")]
    libdevice: Option<PathBuf>,
    /// Keep this symbol visible, and make all that are not named so internal (repeatable)
    #[arg(long = "export", value_name = "NAME")]
    exports: Option<Vec<String>>,
}

impl Arguments {
    pub fn libdevice(&self) -> Option<&PathBuf> {
        self.libdevice.as_ref()
    }

    pub fn apply(&self, mut options: Options) -> Options {
        if let Some(path) = &self.libdevice {
            options = options.with_libdevice_path(path);
        }
        if let Some(names) = &self.exports {
            options = options.with_exports(names);
        }
        options
    }
}
