//! A module whose function bodies are decoded on demand.

use ptxc_ir::{Module, SymbolId};

use crate::bitcode::{self, Decoder, Stream};
use crate::{Detail, Error};

/// A module that is read no further than needed. Text is read whole.
pub struct LazyModule {
    name: String,
    contents: Contents,
}

enum Contents {
    Whole(Box<Module>),
    Bitcode(Box<(Decoder, Stream<'static>)>),
}

impl LazyModule {
    /// Reads all but the bodies. `name` is what messages call the input.
    pub fn open(name: &str, bytes: Vec<u8>) -> Result<Self, Error> {
        let contents = if bitcode::is_bitcode(&bytes) {
            let mut stream = Stream::new(bytes);
            let decoder = Decoder::open(&mut stream, Detail::Lines)
                .map_err(|fault| Error::whole(name, fault))?;
            Contents::Bitcode(Box::new((decoder, stream)))
        } else {
            Contents::Whole(Box::new(crate::read(name, &bytes)?.0))
        };
        Ok(Self { name: name.to_owned(), contents })
    }

    /// The module, with the bodies loaded so far.
    pub fn module(&self) -> &Module {
        match &self.contents {
            Contents::Whole(module) => module,
            Contents::Bitcode(bitcode) => &bitcode.0.module,
        }
    }

    /// Whether a symbol has a definition, loaded or not.
    pub fn is_defined(&self, id: SymbolId) -> bool {
        self.module().is_defined(id)
            || matches!(&self.contents, Contents::Bitcode(bitcode) if bitcode.0.is_deferred(id))
    }

    /// Decodes the body of `id`, if it has one that is not loaded yet.
    pub fn load(&mut self, id: SymbolId) -> Result<(), Error> {
        let Contents::Bitcode(bitcode) = &mut self.contents else { return Ok(()) };
        let (decoder, stream) = &mut **bitcode;
        decoder.load(stream, id).map_err(|fault| Error::whole(&self.name, fault))
    }
}
