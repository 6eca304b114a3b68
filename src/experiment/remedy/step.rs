//! The single changes that remedies are made of.

use crate::base::Axis;

/// How persistent blocks come by their items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Loop {
    GridStride,
    AtomicQueue,
}

/// Those of one remedy apply in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    /// The slices along an axis, heaviest first.
    Sort(Axis),
    Reverse(Axis),
    /// The lower axis comes first.
    Swap(Axis, Axis),
    /// No empty slices at the end of any axis.
    TightGrid,
    /// The costliest blocks become this many.
    Split(u32),
    /// The same pieces as a list, with no spare ones. It keeps only a record's skips.
    Cut(u32),
    /// Blocks that would skip work like any other.
    NoEarlyExit,
    /// Only the live blocks are launched.
    ExactGrid,
    /// An extra kernel lists the live blocks, which then come first in the same grid.
    Compaction,
    /// Persistent blocks: so many for each SM, or as many as it holds.
    Persistent(Loop, Option<u32>),
    /// The same grid, in falling order of cost.
    HeaviestFirst,
}

/// The most pieces of a block.
pub const MOST_PIECES: u32 = 4096;
/// The most persistent blocks on an SM.
const MOST_WORKERS: u32 = 64;

/// The caution beside remedies for a record with skips.
pub const RECORDED_SKIPS: &str = "Blocks that did next to nothing in the record are taken to skip. They may \
    still store a result, so check that before `tight-grid`, `exact-grid` or `compaction` leaves them out.";

impl Step {
    pub const SWAPS: [Self; 3] =
        [Self::Swap(Axis::X, Axis::Y), Self::Swap(Axis::X, Axis::Z), Self::Swap(Axis::Y, Axis::Z)];

    /// Every step. Those with a count have this one, if it suits them.
    pub fn all(count: u32) -> impl Iterator<Item = Self> {
        let pieces =
            (2..=MOST_PIECES).contains(&count).then_some([Self::Split(count), Self::Cut(count)]);
        let workers = (1..=MOST_WORKERS).contains(&count).then_some(Some(count));
        let persistent =
            |per_sm| [Loop::GridStride, Loop::AtomicQueue].map(|it| Self::Persistent(it, per_sm));
        [Self::NoEarlyExit, Self::ExactGrid, Self::Compaction, Self::HeaviestFirst, Self::TightGrid]
            .into_iter()
            .chain(Axis::ALL.map(Self::Sort))
            .chain(Axis::ALL.map(Self::Reverse))
            .chain(Self::SWAPS)
            .chain(pieces.into_iter().flatten())
            .chain([None].into_iter().chain(workers).flat_map(persistent))
    }

    pub fn named(name: &str) -> Option<Self> {
        let count = name.rsplit('-').next().and_then(|count| count.parse().ok());
        Self::all(count.unwrap_or(0)).find(|step| step.name() == name)
    }

    pub fn name(self) -> String {
        match self {
            Self::Sort(axis) => format!("sort-{}", axis.name()),
            Self::Reverse(axis) => format!("reverse-{}", axis.name()),
            Self::Swap(one, other) => format!("swap-{}{}", one.name(), other.name()),
            Self::TightGrid => "tight-grid".into(),
            Self::Split(pieces) => format!("split-{pieces}"),
            Self::Cut(pieces) => format!("cut-{pieces}"),
            Self::NoEarlyExit => "no-early-exit".into(),
            Self::ExactGrid => "exact-grid".into(),
            Self::Compaction => "compaction".into(),
            Self::Persistent(Loop::GridStride, None) => "grid-stride".into(),
            Self::Persistent(Loop::AtomicQueue, None) => "atomic-queue".into(),
            Self::Persistent(kind, Some(per_sm)) => {
                format!("{}-{per_sm}", Self::Persistent(kind, None).name())
            }
            Self::HeaviestFirst => "heaviest-first".into(),
        }
    }

    /// What the user has to do, and what the prediction counts of it.
    pub fn how(self) -> String {
        match self {
            Self::Sort(axis) => format!(
                "Put the data along {} in falling order of work, as by sorting the sequences.",
                axis.name()
            ),
            Self::Reverse(axis) => format!(
                "In the kernel, use gridDim.{0} - 1 - blockIdx.{0} for blockIdx.{0}.",
                axis.name()
            ),
            Self::Swap(one, other) => format!(
                "Exchange {} and {} in the grid, and in the kernel's use of blockIdx.",
                one.name(),
                other.name()
            ),
            Self::TightGrid => "End each axis of the grid at its last working block.".into(),
            Self::Split(pieces) => format!(
                "Launch {pieces} pieces along x for every block. It uses as few as keep each within \
                 1/{pieces} of the costliest block. Their fixed work and their join are counted."
            ),
            Self::Cut(pieces) => format!(
                "Cut only the blocks above 1/{pieces} of the costliest, and launch a list of the \
                 pieces and the other blocks. Their fixed work and their join are counted."
            ),
            Self::NoEarlyExit => "Let every block work. The flag is still loaded.".into(),
            Self::ExactGrid => {
                "Launch only the live blocks. The host must already know them.".into()
            }
            Self::Compaction => {
                "List the live blocks in an earlier kernel. Its launch and time are counted.".into()
            }
            Self::Persistent(kind, per_sm) => {
                let blocks =
                    per_sm.map_or("one wave of".into(), |per_sm| format!("{per_sm} × SMs"));
                let items = match kind {
                    Loop::GridStride => "stride over the grid. A flag load",
                    Loop::AtomicQueue => "draw items from a counter. An atomic",
                };
                format!("Launch {blocks} blocks that {items} for each item is counted.")
            }
            Self::HeaviestFirst => {
                "Have blocks look their item up in a list that is already sorted by cost.".into()
            }
        }
    }

    /// Whether the kernel stays as it is.
    pub fn is_on_host(self) -> bool {
        matches!(self, Self::Sort(_) | Self::TightGrid)
    }

    /// How many pieces it makes of the costliest block, if it makes any.
    pub fn pieces(self) -> Option<u32> {
        match self {
            Self::Split(pieces) | Self::Cut(pieces) => Some(pieces),
            _ => None,
        }
    }

    /// Whether the same working blocks run the same code, so that the model's errors cancel.
    pub fn keeps_blocks(self) -> bool {
        matches!(self, Self::Sort(_) | Self::Reverse(_) | Self::Swap(..) | Self::TightGrid)
    }

    /// Whether clusters, which lie along x, keep their blocks.
    pub fn keeps_clusters(self) -> bool {
        match self {
            Self::Sort(axis) | Self::Reverse(axis) | Self::Swap(axis, _) => axis != Axis::X,
            Self::TightGrid | Self::NoEarlyExit | Self::Persistent(Loop::GridStride, _) => true,
            _ => false,
        }
    }

    /// A remedy has at most one step of each kind.
    pub(super) fn kind(self) -> u8 {
        match self {
            Self::Sort(_) | Self::Reverse(_) => 0,
            Self::Swap(..) => 1,
            Self::TightGrid => 2,
            Self::Split(_) | Self::Cut(_) => 3,
            Self::NoEarlyExit | Self::ExactGrid | Self::Compaction | Self::HeaviestFirst => 4,
            Self::Persistent(..) => 5,
        }
    }
}
