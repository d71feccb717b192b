//! A small debugger. It reads the DWARF of PTX text, and stops the simulator at a line by putting
//! code there that copies variables out of their locations.
//!
//! An address in the code is the number of a line of the PTX.

#![expect(non_upper_case_globals, reason = "DWARF's constants keep their names")]

use std::collections::HashMap;
use std::fmt::Write;

use gimli::constants::*;
use gimli::{AttributeValue, EndianSlice, LittleEndian, Reader as _, UnitOffset};
use ptxc_simulator::{Launch, Simulator};

type Reader<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;

/// The addresses of names that are no labels start here.
const FIRST_NAME: u64 = 1 << 32;
/// The room for one variable in the copy.
const ROOM: usize = 128;
pub const UNKNOWN: &str = "?";

pub struct Debugger<'a> {
    lines: Vec<&'a str>,
    sections: HashMap<&'a str, Vec<u8>>,
    names: Vec<&'a str>,
}

impl<'a> Debugger<'a> {
    pub fn new(ptx: &'a str) -> Self {
        let lines: Vec<_> = ptx.lines().map(str::trim).collect();
        let labels: HashMap<_, _> = (0..)
            .zip(&lines)
            .filter_map(|(at, line)| Some((line.strip_suffix(':')?, at)))
            .collect();
        let (mut sections, mut names, mut section) = (HashMap::<_, Vec<u8>>::new(), Vec::new(), "");
        for (directive, rest) in lines.iter().filter_map(|line| line.split_once([' ', '\t'])) {
            let bytes = sections.entry(section).or_default();
            match directive {
                ".section" => section = rest,
                ".b8" => bytes.extend(rest.split(',').map(|byte| byte.parse::<u8>().unwrap())),
                ".b32" => {
                    let offset = rest.split_once('+').map_or(0u32, |(_, n)| n.parse().unwrap());
                    bytes.extend(offset.to_le_bytes());
                }
                ".b64" => {
                    assert!(labels.contains_key(rest) || !rest.starts_with("$L"), "{rest} is gone");
                    let address =
                        labels.get(rest).copied().unwrap_or(FIRST_NAME + names.len() as u64);
                    names.push(rest);
                    bytes.extend(address.to_le_bytes());
                }
                _ => {}
            }
        }
        Self { lines, sections, names }
    }

    /// What each of `variables` shows on the `visit`th arrival at `line`, in whichever kernel gets
    /// there. `None` if none does.
    pub fn show(&self, line: usize, visit: u32, variables: &[&str]) -> Option<Vec<String>> {
        let section = |id: gimli::SectionId| {
            let bytes = self.sections.get(id.name()).map_or(&[][..], Vec::as_slice);
            Ok::<_, ()>(Reader::new(bytes, LittleEndian))
        };
        let mut dwarf = gimli::Dwarf::load(section).unwrap();
        dwarf.debug_line = Reader::new(EMPTY_LINE_TABLE, LittleEndian).into();
        let units: Vec<_> =
            dwarf.units().map(|header| dwarf.unit(header.unwrap()).unwrap()).collect();

        // Unrolling and inlining give a line several places.
        let (mut ptx, mut stops, mut current) = (String::new(), Vec::new(), 0);
        for (address, text) in (0..).zip(&self.lines) {
            if let Some(place) = text.strip_prefix(".loc\t") {
                current = place.split(' ').nth(1).unwrap().parse().unwrap();
            }
            if current == line && (text.starts_with("// here") || text.starts_with("membar")) {
                let frame = |unit| Frame {
                    debugger: self,
                    unit: gimli::UnitRef::new(&dwarf, unit),
                    address,
                };
                let frame =
                    units.iter().map(frame).find(Frame::has_code).expect("a function is here");
                let found: Vec<_> = variables.iter().map(|name| frame.find(name)).collect();
                ptx += &frame.probe(stops.len() + 1, visit, &found);
                stops.push((frame, found));
            }
            ptx.extend([text, "\n"]);
            if text.starts_with(".address_size") {
                ptx += ".global .u32 visits;\n.global .u64 stop;\n.global .b8 copy[2048];\n";
            }
        }
        let copy = run(&(ptx + FETCH))?;
        let (frame, found) = &stops[usize::from(copy[0]) - 1];
        let show = |(variable, room): (&Option<Variable>, &[u8])| {
            let (bytes, known) = room.split_at(ROOM / 2);
            variable.as_ref().map_or(UNKNOWN.into(), |found| frame.render(found.ty, bytes, known))
        };
        Some(found.iter().zip(copy[8..].chunks(ROOM)).map(show).collect())
    }
}

/// ptxas would make the real one.
const EMPTY_LINE_TABLE: &[u8] = &[14, 0, 0, 0, 2, 0, 8, 0, 0, 0, 1, 1, 0, 1, 1, 0, 0, 0];

const FETCH: &str = ".visible .entry fetch(.param .u64 to) {
    .reg .b64 %a<4>; .reg .b32 %n<2>;
    ld.param.u64 %a0, [to]; ld.global.u64 %a1, [stop]; st.u64 [%a0], %a1;
    mov.u32 %n0, %tid.x; cvt.u64.u32 %a1, %n0; mov.u64 %a2, copy;
    add.u64 %a2, %a2, %a1; add.u64 %a0, %a0, %a1;
    ld.global.u8 %n1, [%a2]; st.u8 [%a0+8], %n1;
    ret;
}";

/// The number of the stop that was made, in 8 bytes, and the copy.
fn run(ptx: &str) -> Option<Vec<u8>> {
    let mut simulator = Simulator::new(ptx).unwrap_or_else(|error| panic!("{error}\n{ptx}"));
    let kernels = ptx.lines().filter_map(|line| line.split_once(".entry ")?.1.strip_suffix('('));
    for kernel in kernels {
        let memory = simulator.allocate(&[0u8; 64]).unwrap();
        let launch = Launch::new(kernel).with_argument(memory).with_argument(3u64);
        simulator.launch(&launch).unwrap_or_else(|error| panic!("{error}\n{ptx}"));
    }
    let copy = simulator.allocate(&[0u8; 1032]).unwrap();
    simulator.launch(&Launch::new("fetch").with_block([1024, 1, 1]).with_argument(copy)).unwrap();
    Some(simulator.read(copy, 1032).unwrap()).filter(|bytes: &Vec<u8>| bytes[0] != 0)
}

struct Variable<'a> {
    ty: UnitOffset,
    class: u64,
    location: Reader<'a>,
}

/// A place in the code.
struct Frame<'a> {
    debugger: &'a Debugger<'a>,
    unit: gimli::UnitRef<'a, Reader<'a>>,
    address: u64,
}

fn number(entry: &Entry, name: DwAt) -> Option<u64> {
    match entry.attr(name)?.raw_value() {
        AttributeValue::Addr(address) => Some(address),
        AttributeValue::Sdata(number) => Some(number as u64),
        value => value.udata_value(),
    }
}

fn reference(entry: &Entry, name: DwAt) -> Option<UnitOffset> {
    if let AttributeValue::UnitRef(offset) = entry.attr_value(name)? { Some(offset) } else { None }
}

fn name(entry: &Entry) -> String {
    let Some(AttributeValue::String(name)) = entry.attr_value(DW_AT_name) else { return "".into() };
    name.to_string_lossy().into()
}

impl<'a> Frame<'a> {
    fn entry(&self, offset: UnitOffset) -> Entry<'a> {
        self.unit.entry(offset).unwrap()
    }

    fn children(&self, parent: Option<&Entry>) -> Vec<Entry<'a>> {
        let mut tree = self.unit.entries_tree(parent.map(Entry::offset)).unwrap();
        let mut children = tree.root().unwrap().children();
        std::iter::from_fn(|| children.next().unwrap().map(|child| child.entry().clone())).collect()
    }

    /// The entries that are visible here, the innermost last.
    fn visible(&self, scope: Option<&Entry>) -> Vec<Entry<'a>> {
        let mut all = self.children(scope);
        for child in all.clone() {
            let covers = match [DW_AT_low_pc, DW_AT_high_pc].map(|at| number(&child, at)) {
                [Some(low), Some(high)] => (low..high).contains(&self.address),
                _ => child.tag() == DW_TAG_namespace,
            };
            if covers {
                all.extend(self.visible(Some(&child)));
            }
        }
        all
    }

    fn has_code(&self) -> bool {
        let covers = |entry: &Entry| {
            let [low, high] =
                [DW_AT_low_pc, DW_AT_high_pc].map(|at| number(entry, at).unwrap_or(0));
            (low..high).contains(&self.address)
        };
        self.visible(None).iter().any(covers)
    }

    /// `None` if it has no location here.
    fn find(&self, wanted: &str) -> Option<Variable<'a>> {
        let origin = |entry: &Entry<'a>| {
            reference(entry, DW_AT_abstract_origin).map_or(entry.clone(), |at| self.entry(at))
        };
        let is_wanted = |entry: &Entry<'a>| {
            [DW_TAG_variable, DW_TAG_formal_parameter].contains(&entry.tag())
                && name(&origin(entry)) == wanted
        };
        let entry = self.visible(None).into_iter().rfind(is_wanted)?;
        let location = match entry.attr_value(DW_AT_location)? {
            AttributeValue::Exprloc(expression) => expression.0,
            list => {
                let mut ranges = self.unit.attr_locations(list).unwrap().unwrap();
                let here = |at: &gimli::LocationListEntry<_>| {
                    (at.range.begin..at.range.end).contains(&self.address)
                };
                std::iter::from_fn(|| ranges.next().unwrap()).find(here)?.data.0
            }
        };
        let class = number(&entry, DW_AT_address_class).expect("a location has a class");
        Some(Variable { ty: reference(&origin(&entry), DW_AT_type)?, class, location })
    }

    /// Code that ends the thread on the right visit. It copies each variable into the first half of
    /// its room, and marks the bytes that it has found in the second.
    fn probe(&self, stop: usize, visit: u32, variables: &[Option<Variable>]) -> String {
        let mut code = format!(
            "{{ .reg .pred %early; .reg .b32 %byte; .reg .b64 %at;
             atom.global.add.u32 %byte, [visits], 1; setp.ne.u32 %early, %byte, {};
             @%early bra go_on{stop}; st.global.u64 [stop], {stop};\n",
            visit - 1
        );
        for (index, variable) in variables.iter().enumerate() {
            variable.iter().for_each(|variable| self.copy(variable, index * ROOM, &mut code));
        }
        code + &format!("exit;\ngo_on{stop}:\n}}\n")
    }

    fn copy(&self, variable: &Variable, room: usize, code: &mut String) {
        let mut location = variable.location;
        let own_space = match variable.class {
            4 => ".const",
            5 => ".global",
            6 => ".local",
            8 => ".shared",
            _ => "",
        };
        // `%at` holds an address in this space, or with `None` the bytes themselves.
        let (mut space, mut is_known, mut done) = (None, false, 0);
        let mut take = |bytes: usize, space: Option<&str>, is_known: bool, code: &mut String| {
            for byte in (0..bytes).filter(|_| is_known) {
                _ = match space {
                    Some(space) => write!(code, "ld{space}.u8 %byte, [%at+{byte}];"),
                    None => write!(code, "cvt.u32.u64 %byte, %at; shr.u64 %at, %at, 8;"),
                };
                let to = room + done + byte;
                _ = writeln!(code, "st.global.u8 [copy+{to}], %byte;");
                _ = writeln!(code, "st.global.u8 [copy+{}], 1;", to + ROOM / 2);
            }
            done += bytes;
        };
        while !location.is_empty() {
            match DwOp(location.read_u8().unwrap()) {
                DW_OP_addr => {
                    let name =
                        self.debugger.names[(location.read_u64().unwrap() - FIRST_NAME) as usize];
                    _ = writeln!(code, "mov.u64 %at, {name};");
                    (space, is_known) = (Some(own_space), true);
                }
                operation @ (DW_OP_regx | DW_OP_bregx) => {
                    let name = location.read_uleb128().unwrap().to_be_bytes();
                    let name = str::from_utf8(&name).unwrap().trim_start_matches('\0');
                    let copy = if name.starts_with("%rd") { "mov.u64" } else { "cvt.u64.u32" };
                    _ = writeln!(code, "{copy} %at, {name};");
                    (space, is_known) = ((operation == DW_OP_bregx).then_some(""), true);
                    assert!(space.is_none() || location.read_sleb128() == Ok(0));
                }
                DW_OP_plus_uconst => {
                    _ = writeln!(code, "add.u64 %at, %at, {};", location.read_uleb128().unwrap());
                }
                DW_OP_deref => {
                    _ = writeln!(code, "ld{}.u64 %at, [%at];", space.replace("").unwrap());
                }
                DW_OP_piece => {
                    let bytes = location.read_uleb128().unwrap() as usize;
                    take(bytes, space, std::mem::take(&mut is_known), code);
                }
                other => panic!("{other} in a location"),
            }
        }
        take(self.size(variable.ty), space, is_known, code);
    }

    fn count(&self, array: &Entry) -> usize {
        let counts =
            self.children(Some(array)).into_iter().map(|range| number(&range, DW_AT_count));
        counts.map(|count| count.unwrap() as usize).product()
    }

    fn size(&self, ty: UnitOffset) -> usize {
        let ty = self.entry(ty);
        let base = || self.size(reference(&ty, DW_AT_type).unwrap());
        match ty.tag() {
            DW_TAG_pointer_type | DW_TAG_reference_type => 8,
            DW_TAG_array_type => self.count(&ty) * base(),
            _ => number(&ty, DW_AT_byte_size).map_or_else(base, |bytes| bytes as usize),
        }
    }

    fn render(&self, offset: UnitOffset, bytes: &[u8], known: &[u8]) -> String {
        let (ty, size) = (self.entry(offset), self.size(offset));
        let base = reference(&ty, DW_AT_type);
        let bits = || bytes[..size].iter().rfold(0u128, |bits, &byte| bits << 8 | u128::from(byte));
        match ty.tag() {
            DW_TAG_typedef | DW_TAG_const_type => self.render(base.unwrap(), bytes, known),
            DW_TAG_array_type => {
                let starts = (0..self.count(&ty)).map(|index| index * self.size(base.unwrap()));
                let items = starts.map(|at| self.render(base.unwrap(), &bytes[at..], &known[at..]));
                format!("[{}]", items.collect::<Vec<_>>().join(", "))
            }
            DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type => {
                let children = self.children(Some(&ty));
                let members = children.iter().filter_map(|child| self.member(child, bytes, known));
                format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
            }
            _ if known[..size].contains(&0) => UNKNOWN.into(),
            DW_TAG_enumeration_type => {
                let is_it = |each: &Entry| number(each, DW_AT_const_value) == Some(bits() as u64);
                name(&self.children(Some(&ty)).into_iter().find(is_it).unwrap())
            }
            _ => match (number(&ty, DW_AT_encoding).map(|code| DwAte(code as u8)), size) {
                (Some(DW_ATE_float), 4) => f32::from_bits(bits() as u32).to_string(),
                (Some(DW_ATE_float), _) => f64::from_bits(bits() as u64).to_string(),
                (Some(DW_ATE_boolean), _) => ["false", "true"][bits() as usize].into(),
                (Some(DW_ATE_signed), _) => signed(bits(), 8 * size as u64).to_string(),
                _ => bits().to_string(),
            },
        }
    }

    fn member(&self, member: &Entry, bytes: &[u8], known: &[u8]) -> Option<String> {
        if member.tag() == DW_TAG_variant_part {
            let discriminant =
                self.member(&self.entry(reference(member, DW_AT_discr)?), bytes, known)?;
            let is_live = |variant: &Entry| {
                number(variant, DW_AT_discr_value).is_some_and(|n| discriminant == format!(": {n}"))
            };
            let Some(variant) = self.children(Some(member)).into_iter().find(is_live) else {
                return Some(UNKNOWN.into());
            };
            return self.member(&self.children(Some(&variant))[0], bytes, known);
        }
        let mut place = member.attr_value(DW_AT_data_member_location)?.exprloc_value()?.0;
        assert_eq!(place.read_u8(), Ok(DW_OP_plus_uconst.0));
        let (at, ty) = (place.read_uleb128().unwrap() as usize, reference(member, DW_AT_type)?);
        let mut shown = self.render(ty, &bytes[at..], &known[at..]);
        if let (Some(width), Ok(unit)) = (number(member, DW_AT_bit_size), shown.parse::<i128>()) {
            let below = 8 * self.size(ty) as u64 - number(member, DW_AT_bit_offset)? - width;
            let field = (unit >> below) as u128 & ((1 << width) - 1);
            let is_signed = number(&self.entry(ty), DW_AT_encoding) == Some(DW_ATE_signed.0.into());
            shown = if is_signed { signed(field, width).to_string() } else { field.to_string() };
        }
        Some(format!("{}: {shown}", name(member)))
    }
}

fn signed(bits: u128, width: u64) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}
