//! The sections that hold DWARF, and the names of inlined functions.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::{Error, Label, Module, Symbol, names};

const BYTES_PER_LINE: usize = 32;

/// A section of DWARF.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugSection {
    /// `.debug_abbrev`
    Abbreviations,
    /// `.debug_info`
    Info,
    /// `.debug_loc`
    Locations,
    /// `.debug_line`, which ptxas makes from the `.loc` directives.
    Lines,
}

impl DebugSection {
    fn name(self) -> &'static str {
        [".debug_abbrev", ".debug_info", ".debug_loc", ".debug_line"][self as usize]
    }
}

/// A part of a [`DebugSection`]. Addresses take 8 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugData<'a> {
    /// Plain bytes.
    Bytes(&'a [u8]),
    /// An offset into a section, in 4 bytes.
    Offset(DebugSection, u32),
    /// The address of a variable.
    Variable(Symbol),
    /// The address of a label in a function, which must [keep](crate::Body::keep) it.
    Label(Symbol, Label),
    /// The address of a function's [frame](crate::Name::Frame).
    Frame(Symbol),
}

/// The name of a function that was inlined into one [`Body`](crate::Body).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InlinedFunction(pub(crate) u32);

impl Module {
    /// Adds a section of DWARF 2. With [`DebugSection::Info`] the header says `.target debug`,
    /// which turns ptxas's optimiser off.
    pub fn debug_section<'a>(
        &mut self,
        section: DebugSection,
        contents: impl IntoIterator<Item = DebugData<'a>>,
    ) -> Result<(), Error> {
        let mut out = format!(".section\t{}\n{{\n", section.name());
        let suffix = &self.names.own_suffix;
        for data in contents {
            _ = match data {
                DebugData::Bytes(bytes) => {
                    print_bytes(&mut out, bytes);
                    continue;
                }
                DebugData::Offset(section, 0) => writeln!(out, ".b32 {}", section.name()),
                DebugData::Offset(section, bytes) => {
                    writeln!(out, ".b32 {}+{bytes}", section.name())
                }
                DebugData::Variable(symbol) => writeln!(out, ".b64 {}", self.entry(symbol)?.name),
                DebugData::Label(function, label) => {
                    writeln!(out, ".b64 {}{}_{}{suffix}", names::LABEL, function.index(), label.0)
                }
                DebugData::Frame(function) => {
                    writeln!(out, ".b64 {}{}{suffix}", names::FRAME, function.index())
                }
            };
        }
        self.debug_sections += &(out + "}\n");
        self.is_debug |= section == DebugSection::Info;
        Ok(())
    }

    /// `.debug_str`, with each name once, under a label for each body that has it.
    pub(crate) fn inlined_function_names(&self) -> String {
        let (mut strings, mut indices) = (Vec::new(), FxHashMap::default());
        for definition in &self.definitions {
            for (number, name) in definition.inlined_functions.iter().enumerate() {
                let index = *indices.entry(name).or_insert_with(|| {
                    strings.push((String::new(), name));
                    strings.len() - 1
                });
                let (function, suffix) = (definition.function.index(), &self.names.own_suffix);
                _ = writeln!(strings[index].0, "{}{function}_{number}{suffix}:", names::STRING);
            }
        }
        if strings.is_empty() {
            return String::new();
        }
        let mut out = ".section\t.debug_str\n{\n".to_owned();
        for (labels, name) in strings {
            out += &labels;
            print_bytes(&mut out, &[name.as_bytes(), &[0]].concat());
        }
        out + "}\n"
    }
}

fn print_bytes(out: &mut String, bytes: &[u8]) {
    for line in bytes.chunks(BYTES_PER_LINE) {
        for (index, &byte) in line.iter().enumerate() {
            out.push_str(if index == 0 { ".b8 " } else { "," });
            out.push_str(itoa::Buffer::new().format(byte));
        }
        out.push('\n');
    }
}
