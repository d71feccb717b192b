//! The functions that the CUDA driver supplies: `vprintf`, `malloc`, `free` and `__assertfail`;
//! and those of its device runtime that synchronise a grid.

use fish_printf::{Arg, printf_c_locale};

use super::access::{Pointer, View};
use super::call::Value;
use super::thread::{State, Thread};
use super::{BYTES_PER_STEP, Context};
use crate::error::{Result, fail};
use crate::memory::{Purpose, read_element};
use crate::race::Channel;

const MAX_PRINTED_BYTES: usize = 16 << 20;
/// The limit on a string, and on a field's width and precision.
const MAX_TEXT_BYTES: usize = 1 << 16;

impl<'m> Thread<'m> {
    pub fn call_runtime(
        &mut self,
        context: &mut Context<'m>,
        name: &str,
        arguments: &[Value],
    ) -> Result<Value> {
        let arguments: Vec<u64> =
            arguments.iter().map(|value| read_element(&value.bytes)).collect();
        let workspace = context.geometry.grid_workspace;
        let mut view = self.view(&mut context.memory);
        let (result, work) = match (name, &arguments[..]) {
            ("vprintf", &[format, values]) => {
                let mut printer = Printer {
                    view,
                    next_value: values,
                    values_used: 0,
                    text: String::new(),
                    bytes_read: 0,
                };
                printer.print(format)?;
                let work = printer.bytes_read + printer.text.len();
                printer.view.launch.device.printed.push_str(&printer.text);
                (printer.values_used.to_le_bytes().to_vec(), work)
            }
            ("malloc", &[size]) => {
                let address = view.launch.device.global.malloc(size)?;
                let work = if address == 0 { 0 } else { size as usize / BYTES_PER_STEP };
                (address.to_le_bytes().to_vec(), work)
            }
            ("free", &[address]) => {
                view.launch.device.global.free_on_heap(address).map(|()| (Vec::new(), 0))?
            }
            ("cudaCGGetIntrinsicHandle", [_]) => (workspace.to_le_bytes().to_vec(), 0),
            ("cudaCGSynchronize", [_, _]) if workspace == 0 => {
                fail!(UndefinedBehavior, "a grid synchronises, but its launch is not cooperative")
            }
            ("cudaCGSynchronize", [_, _]) => {
                self.state = State::AtGridBarrier;
                self.release(context, Channel::Grid);
                (0u32.to_le_bytes().to_vec(), 0)
            }
            ("__assertfail", &[condition, file, line, function, _]) => {
                let [condition, file, function] = [condition, file, function]
                    .map(|text| read_string(&mut view, text).unwrap_or_default());
                fail!(Trap, "{file}:{line}: {function}: assertion `{condition}` failed")
            }
            _ => fail!(InvalidCall, "call to `{name}`, which the module does not define"),
        };
        context.spend(work).map(|()| Value::new(result))
    }
}

fn read_string(view: &mut View, start: u64) -> Result<String> {
    let mut bytes = Vec::new();
    for address in (start..=u64::MAX).take(MAX_TEXT_BYTES) {
        match view.bytes(Pointer::generic(address), 1, Purpose::Read)?[0] {
            0 => return Ok(String::from_utf8_lossy(&bytes).into_owned()),
            byte => bytes.push(byte),
        }
    }
    fail!(ResourceLimit, "a string is longer than {MAX_TEXT_BYTES} bytes")
}

struct Printer<'t, 'm> {
    view: View<'t, 'm>,
    /// The generic address of what is left of the values.
    next_value: u64,
    values_used: u32,
    text: String,
    bytes_read: usize,
}

impl Printer<'_, '_> {
    fn print(&mut self, format: u64) -> Result<()> {
        let format = self.string(format)?;
        let mut rest = format.as_str();
        while let Some((literal, after)) = rest.split_once('%') {
            self.text.push_str(literal);
            let flags = after.split(|c| !"-+ #.*0123456789hlzjt".contains(c)).next().unwrap_or("");
            let mut remainder = after[flags.len()..].chars();
            self.field(flags, remainder.next().unwrap_or('%'))?;
            rest = remainder.as_str();
            self.check_size()?;
        }
        self.text.push_str(rest);
        self.check_size()
    }

    fn check_size(&self) -> Result<()> {
        if self.view.launch.device.printed.len() + self.text.len() > MAX_PRINTED_BYTES {
            fail!(ResourceLimit, "kernels have printed more than {MAX_PRINTED_BYTES} bytes");
        }
        Ok(())
    }

    fn field(&mut self, flags: &str, conversion: char) -> Result<()> {
        let mut specifier = String::from("%");
        for flag in flags.chars().filter(|flag| !flag.is_ascii_alphabetic()) {
            match flag {
                '*' => specifier += &(self.value(4)? as i32).to_string(),
                _ => specifier.push(flag),
            }
        }
        let mut numbers = specifier.split(|c: char| !c.is_ascii_digit()).filter(|n| !n.is_empty());
        if numbers.any(|number| !number.parse().is_ok_and(|n: usize| n <= MAX_TEXT_BYTES)) {
            fail!(ResourceLimit, "a `printf` field is wider than {MAX_TEXT_BYTES}");
        }
        specifier.push(conversion);
        let size = if flags.contains(['l', 'z', 'j', 't']) { 8 } else { 4 };
        let unused_bits = 64 - ((8 * size) >> flags.matches('h').count().min(2));
        let argument = match conversion {
            '%' => {
                self.text.push('%');
                return Ok(());
            }
            'd' | 'i' => Arg::SInt((self.value(size)? << unused_bits) as i64 >> unused_bits, 64),
            'u' | 'o' | 'x' | 'X' => Arg::UInt(self.value(size)? << unused_bits >> unused_bits),
            'p' => Arg::UInt(self.value(8)?),
            'c' => Arg::String(char::from(self.value(4)? as u8).into()),
            's' => Arg::String(self.value(8).and_then(|address| self.string(address))?),
            _ => Arg::Float(f64::from_bits(self.value(8)?)),
        };
        if printf_c_locale(&mut self.text, specifier.as_str(), &mut [argument]).is_err() {
            fail!(UndefinedBehavior, "{specifier:?} is not a valid `printf` conversion");
        }
        Ok(())
    }

    fn string(&mut self, address: u64) -> Result<String> {
        read_string(&mut self.view, address).inspect(|text| self.bytes_read += text.len())
    }

    /// Values lie one after another, each aligned to its size.
    fn value(&mut self, size: usize) -> Result<u64> {
        let address = self.next_value.checked_next_multiple_of(size as u64).unwrap_or(0);
        let value =
            read_element(self.view.bytes(Pointer::generic(address), size, Purpose::Read)?);
        self.next_value = address + size as u64;
        self.values_used += 1;
        Ok(value)
    }
}
