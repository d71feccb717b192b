//! Encodes the DWARF, and hands it to the emitter with names in place of addresses.

use gimli::write::{
    Dwarf, EndianVec, LineProgram, LineString, RelocateWriter, Relocation, RelocationTarget,
    Sections, Unit,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, SectionId};
use ptxc_emitter::{self as ptx, DebugData, DebugSection};
use ptxc_ir::Refusal;

use super::Addresses;

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 2 };

const SECTIONS: [(SectionId, DebugSection); 3] = [
    (SectionId::DebugLoc, DebugSection::Locations),
    (SectionId::DebugAbbrev, DebugSection::Abbreviations),
    (SectionId::DebugInfo, DebugSection::Info),
];

/// A unit that points to the line table. ptxas makes that table, but `gimli` points only to one of
/// its own that has a row.
pub(super) fn new_unit() -> Unit {
    let name = || LineString::String(b".".to_vec());
    let mut lines = LineProgram::new(ENCODING, LineEncoding::default(), name(), None, name(), None);
    lines.begin_sequence(None);
    lines.end_sequence(0);
    Unit::new(ENCODING, lines)
}

#[derive(Clone)]
struct Section {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

pub(super) fn print(
    unit: Unit,
    addresses: &Addresses,
    module: &mut ptx::Module,
) -> Result<(), Refusal> {
    let empty = Section { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() };
    let (mut sections, mut dwarf) = (Sections::new(empty), Dwarf::new());
    dwarf.units.add(unit);
    dwarf.write(&mut sections).map_err(|error| {
        Refusal::limit(format!("the debug information does not fit DWARF 2: {error}"))
    })?;
    for (id, name) in SECTIONS {
        let Some(Section { bytes, relocations }) = sections.get_mut(id) else { continue };
        relocations.sort_by_key(|relocation| relocation.offset);
        let (mut contents, mut done) = (Vec::new(), 0);
        for &mut Relocation { offset, size, target, addend, .. } in relocations {
            contents.push(DebugData::Bytes(&bytes.slice()[done..offset]));
            contents.push(match target {
                RelocationTarget::Symbol(index) => addresses.0[index],
                RelocationTarget::Section(id) => match SECTIONS.iter().find(|own| own.0 == id) {
                    Some(&(_, section)) => DebugData::Offset(section, addend as u32),
                    None => DebugData::Offset(DebugSection::Lines, 0),
                },
            });
            done = offset + usize::from(size);
        }
        contents.push(DebugData::Bytes(&bytes.slice()[done..]));
        if !bytes.slice().is_empty() {
            module.debug_section(name, contents).map_err(crate::declare::refusal)?;
        }
    }
    Ok(())
}
