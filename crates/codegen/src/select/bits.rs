//! A value's bits as 32-bit words, which is how bit casts and memory see every type.

use ptxc_emitter::RegisterClass::{B16, B32, B64};
use ptxc_emitter::{Modifier, Opcode, Operand, Type as Ptx};
use ptxc_ir::{BinaryOp, Type};

use super::Selector;
use super::val::{Typed, Val, Vals, low_bits};

impl Selector<'_> {
    /// Whether a vector can be kept as [`Val::Words`].
    #[inline]
    pub fn packs(&self, ty: Type) -> bool {
        ty.lanes() > 1 && matches!(self.types.element_bits(ty), 8 | 16)
    }

    /// The same bits as another scalar or vector type.
    pub fn bitcast(&mut self, from: Typed, to: Type) -> Val {
        if from.ty.lanes() == to.lanes() {
            return match (from.ty.is_vector(), to.is_vector()) {
                (true, false) => self.lane(from, 0),
                (false, true) => self.list(&[from.val]),
                _ => from.val,
            };
        }
        let words = self.words(from);
        self.assemble(&words, to)
    }

    /// The words of a scalar or vector. What lies past its last bit is unknown.
    pub fn words(&mut self, value: Typed) -> Vals {
        let (bits, lanes) = (self.types.element_bits(value.ty), value.ty.lanes());
        let count = (bits * lanes).div_ceil(32);
        if !value.ty.is_vector() {
            return self.scalar_words(value.val, bits);
        }
        if !matches!(value.val, Val::Parts(_)) {
            return (0..count).map(|index| self.part(value.val, index)).collect();
        }
        let lane = |this: &Self, index: u32| this.part(value.val, index);
        match bits {
            8 => (0..count)
                .map(|word| self.pack_bytes([0, 1, 2, 3].map(|byte| lane(self, 4 * word + byte))))
                .collect(),
            16 => (0..count)
                .map(|word| self.pack_halves(lane(self, 2 * word), lane(self, 2 * word + 1)))
                .collect(),
            _ => {
                let mut words = Vals::from_elem(Val::ZERO, count as usize);
                for index in 0..lanes {
                    let pieces = self.scalar_words(lane(self, index), bits);
                    for (done, piece) in (0..bits).step_by(32).zip(pieces) {
                        self.deposit(&mut words, index * bits + done, (bits - done).min(32), piece);
                    }
                }
                words
            }
        }
    }

    pub fn scalar_words(&mut self, val: Val, bits: u32) -> Vals {
        let mut words = Vals::new();
        match bits {
            ..=32 => words.push(val),
            33..=64 => words.extend(self.split(val)),
            _ => self.limbs(val, bits).into_iter().for_each(|limb| words.extend(self.split(limb))),
        }
        words.truncate(bits.div_ceil(32) as usize);
        words
    }

    fn split(&mut self, val: Val) -> [Val; 2] {
        if let Some(bits) = val.constant() {
            return [Val::Constant(bits & low_bits(32)), Val::Constant(bits >> 32)];
        }
        let (whole, halves) =
            (self.operand(val, B64), [B32; 2].map(|class| self.out.register(class)));
        let destination = self.out.vector(halves.map(Operand::from));
        self.out.push(Opcode::Mov.with(Ptx::B64), [destination, whole]);
        halves.map(Val::from)
    }

    /// Puts `piece`, at most 32 bits wide, at a bit position where `words` are still zero.
    pub fn deposit(&mut self, words: &mut [Val], position: u32, bits: u32, piece: Val) {
        let (index, shift) = (position as usize / 32, position % 32);
        let piece = self.extend(piece.narrowed(), bits, false);
        let mut add = |index: usize, op, amount: u32| {
            let moved = match (piece.constant(), op) {
                (Some(number), BinaryOp::Shl) => Val::Constant(number << amount & low_bits(32)),
                (Some(number), _) => Val::Constant(number >> amount),
                (None, _) => self.int_binary_constant(op, 32, piece, amount.into()),
            };
            words[index] = match (words[index], moved) {
                (Val::Constant(old), Val::Constant(new)) => Val::Constant(old | new),
                (old, _) => self.int_binary(BinaryOp::Or, 32, old, moved),
            };
        };
        add(index, BinaryOp::Shl, shift);
        if shift + bits > 32 {
            add(index + 1, BinaryOp::LShr, 32 - shift);
        }
    }

    /// Picks each byte of a word from the eight of `first` and `second`: `prmt`.
    pub fn permute(&mut self, first: Val, second: Val, selector: u32) -> Val {
        self.compute(
            Opcode::Prmt.with(Ptx::B32),
            B32,
            [first, second, Val::Constant(selector.into())],
        )
    }

    pub fn pack_halves(&mut self, low: Val, high: Val) -> Val {
        let ((low_word, low_byte), (high_word, high_byte)) =
            (word_and_byte(low), word_and_byte(high));
        let is_word = |val| matches!(val, Val::Register(register, _) if register.class() == B32);
        match (low.constant(), high.constant()) {
            (Some(low), Some(high)) => Val::Constant(low & 0xffff | (high & 0xffff) << 16),
            _ if high == Val::Undefined => low,
            _ if low_word == high_word && (low_byte, high_byte) == (0, 2) => low_word,
            _ if is_word(low_word) && is_word(high_word) => {
                self.permute(low_word, high_word, 0x5410 + 0x11 * low_byte + 0x1100 * high_byte)
            }
            _ => {
                let halves = [low, high].map(|half| Operand::from(self.register(half, B16)));
                let halves = self.out.vector(halves);
                self.emit(Opcode::Mov.with(Ptx::B32), B32, &[halves]).into()
            }
        }
    }

    fn pack_bytes(&mut self, bytes: [Val; 4]) -> Val {
        if let [Some(a), Some(b), Some(c), Some(d)] = bytes.map(Val::constant) {
            return Val::Constant(u32::from_le_bytes([a, b, c, d].map(|byte| byte as u8)).into());
        }
        let sources = bytes.map(word_and_byte);
        // ptxas lets the instructions that make such halves write them in place.
        if let [(low, 0), (also_low, 1), (high, 0), (also_high, 1)] = sources
            && (low, high) == (also_low, also_high)
        {
            return self.pack_halves(low, high);
        }
        let mut words = Vals::new();
        let mut selector = 0;
        for (place, (word, byte)) in
            (0..).zip(sources).filter(|(_, source)| source.0 != Val::Undefined)
        {
            if !words.contains(&word) {
                words.push(word);
            }
            selector |= (byte + if word == words[0] { 0 } else { 4 }) << (4 * place);
        }
        let in_place =
            (0..).zip(sources).all(|(place, (word, byte))| word == Val::Undefined || byte == place);
        match words[..] {
            [word] if in_place => word,
            [word] => self.permute(word, Val::ZERO, selector),
            [first, second] => self.permute(first, second, selector),
            _ => {
                let [low, high] = [0, 2].map(|at| {
                    self.pack_bytes([bytes[at], bytes[at + 1], Val::Undefined, Val::Undefined])
                });
                self.permute(low, high, 0x5410)
            }
        }
    }

    /// The scalar or vector whose bits are `words`.
    pub fn assemble(&mut self, words: &[Val], ty: Type) -> Val {
        let bits = self.types.element_bits(ty);
        if !ty.is_vector() {
            return self.field(words, 0, bits);
        }
        if self.packs(ty) {
            return Val::Words(self.run_of(words));
        }
        let lanes: Vals =
            (0..ty.lanes()).map(|lane| self.field(words, lane * bits, bits)).collect();
        self.list(&lanes)
    }

    /// The scalar of any width that starts at a bit position of `words`.
    pub fn field(&mut self, words: &[Val], position: u32, bits: u32) -> Val {
        if bits > 64 {
            let limb = |done: u32| self.field(words, position + done, 64);
            let limbs: Vals = (0..bits).step_by(64).map(limb).collect();
            return self.list(&limbs);
        }
        if bits > 32 {
            let halves = [0, 32].map(|done| self.field(words, position + done, 32));
            if let [Some(low), Some(high)] = halves.map(Val::constant) {
                return Val::Constant((low & low_bits(32) | high << 32) & low_bits(bits));
            }
            let halves = halves.map(|half| self.operand(half, B32));
            let halves = self.out.vector(halves);
            return self.emit(Opcode::Mov.with(Ptx::B64), B64, &[halves]).into();
        }
        let word = |index: u32| words.get(index as usize).copied().unwrap_or(Val::Undefined);
        let (low, shift) = (word(position / 32), position % 32);
        if shift + bits > 32 {
            let sources = [low, word(position / 32 + 1), Val::Constant(shift.into())];
            return self.compute(Opcode::ShfR.with(Modifier::Wrap).with(Ptx::B32), B32, sources);
        }
        match low {
            Val::Undefined => low,
            Val::Constant(number) => Val::Constant(number >> shift & low_bits(bits)),
            _ if shift == 0 => low.narrowed(),
            Val::Register(half, _) if half.class() == B16 && shift == 8 && bits == 8 => {
                Val::Field(half, 8)
            }
            _ => Val::Field(self.register(low, B32), shift),
        }
    }
}

/// The word that holds a lane, and the byte where the lane starts in it.
fn word_and_byte(lane: Val) -> (Val, u32) {
    match lane {
        Val::Field(word, shift) if shift.is_multiple_of(8) => (word.into(), shift / 8),
        _ => (lane.narrowed(), 0),
    }
}
