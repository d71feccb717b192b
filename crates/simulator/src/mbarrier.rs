//! The state of an `mbarrier`, which lies in its eight bytes of shared memory.

const FIELD_BITS: u32 = 21;
const FIELD_MASK: u64 = (1 << FIELD_BITS) - 1;

/// The counts wrap within their fields, since transactions may complete before they are expected.
struct State {
    pending: u64,
    expected: u64,
    transactions: u64,
    parity: u64,
}

impl State {
    fn unpack(bits: u64) -> Self {
        let field = |index: u32| bits >> (index * FIELD_BITS) & FIELD_MASK;
        Self { pending: field(0), expected: field(1), transactions: field(2), parity: field(3) }
    }

    /// Starts the next phase if this one is complete.
    fn pack(mut self) -> u64 {
        if (self.pending | self.transactions) & FIELD_MASK == 0 {
            self.pending = self.expected;
            self.parity ^= 1;
        }
        let fields = [self.parity, self.transactions, self.expected, self.pending];
        fields.into_iter().fold(0, |bits, field| bits << FIELD_BITS | field & FIELD_MASK)
    }
}

pub fn arrive(bits: u64, arrivals: u64, transactions: u64, drops_out: bool) -> u64 {
    let mut state = State::unpack(bits);
    state.transactions = state.transactions.wrapping_add(transactions);
    state.expected = state.expected.wrapping_sub(if drops_out { arrivals } else { 0 });
    state.pending = state.pending.wrapping_sub(arrivals);
    state.pack()
}

pub fn initial(count: u64) -> u64 {
    State { pending: count, expected: count, transactions: 0, parity: 0 }.pack()
}

pub fn complete_transactions(bits: u64, count: u64) -> u64 {
    arrive(bits, 0, count.wrapping_neg(), false)
}

pub fn pending(bits: u64) -> u64 {
    State::unpack(bits).pending
}

pub fn parity(bits: u64) -> u64 {
    State::unpack(bits).parity
}
