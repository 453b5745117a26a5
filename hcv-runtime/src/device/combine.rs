//! Combines the partial results of a reduction on the host, in the order of [`crate::graph::order`].

use super::backend::Located;
use crate::base::error::Result;
use crate::data::host::HostBuffer;
use crate::data::storage::Storage;
use crate::graph::{Buffer, Stage};
use crate::kernel::cursor::Fault;
use crate::kernel::fold::Reduction;
use crate::kernel::isa;

pub type Combined<T = ()> = std::result::Result<T, Located>;

pub fn checked(fault: Option<Fault>) -> Combined {
    fault.map_or(Ok(()), |fault| Err(Located { fault, position: None }))
}

pub fn identities(reduction: &Reduction, count: usize) -> Result<HostBuffer> {
    // SAFETY: the identity is an item.
    unsafe { HostBuffer::filled(reduction.item, count, (reduction.identity)().as_ptr()) }
}

/// Combines neighbours, level by level, and gives the address of the one item that is left.
///
/// # Safety
/// `items` holds `length` of them, at least one, and `spare` has room for half as many, rounded up.
pub unsafe fn fold_pairs(
    reduction: &Reduction,
    isa: usize,
    mut items: *mut u8,
    mut spare: *mut u8,
    mut length: usize,
) -> Combined<*const u8> {
    let size = reduction.item.size();
    while length > 1 {
        // SAFETY: each level is half the one before, and the two rows take turns.
        unsafe {
            checked((reduction.pair_up)(isa, spare, items, length / 2))?;
            spare.add(length / 2 * size).copy_from_nonoverlapping(items.add((length - 1) * size), length % 2 * size);
        }
        (items, spare, length) = (spare, items, length.div_ceil(2));
    }
    Ok(items)
}

/// The value, from one partial result for each group and strip. That of a piece is left without the identity.
///
/// # Safety
/// `partials` holds `strips` items for each group, and the groups start `pitch` items apart.
pub unsafe fn finish_value(
    reduction: &Reduction,
    isa: usize,
    partials: *mut u8,
    groups: usize,
    strips: usize,
    pitch: usize,
    is_piece: bool,
) -> Result<Combined<HostBuffer>> {
    let size = reduction.item.size();
    let spare = HostBuffer::allocate(reduction.item, groups.max(strips))?;
    let value = identities(reduction, 1)?;
    // SAFETY: a group's result moves to the front, over partials that have been used.
    unsafe {
        let fold = || {
            for group in 0..groups {
                let result = fold_pairs(reduction, isa, partials.add(group * pitch * size), spare.as_ptr(), strips)?;
                partials.add(group * size).copy_from(result, size);
            }
            let result = fold_pairs(reduction, isa, partials, spare.as_ptr(), groups)?;
            if is_piece {
                value.as_ptr().copy_from_nonoverlapping(result, size);
                return Ok(());
            }
            checked((reduction.zip)(isa, value.as_ptr(), result, 1))
        };
        Ok(fold().map(|()| value))
    }
}

/// A reduction's result, from those of its pieces in order. None if the combiner faulted.
pub fn combine_pieces(stage: &Stage, result: &Buffer, pieces: &[Storage]) -> Result<Option<HostBuffer>> {
    let reduction = stage.kernel.reduction.as_ref().expect("the stage reduces");
    let isa = isa::best();
    let item = reduction.item;
    let count = if stage.is_keyed() { result.shape.pixels() } else { pieces.len() };
    let all = identities(reduction, count)?;
    // SAFETY: each piece holds all the bins, or one item, and `all` has room for the bins, or for an item of each.
    unsafe {
        for (index, piece) in pieces.iter().enumerate() {
            if stage.is_keyed() {
                (reduction.zip)(isa, all.as_ptr(), piece.host()?.as_ptr(), count);
            } else {
                all.as_ptr().add(index * item.size()).copy_from_nonoverlapping(piece.host()?.as_ptr(), item.size());
            }
        }
        Ok(if stage.is_keyed() {
            Some(all)
        } else {
            finish_value(reduction, isa, all.as_ptr(), count, 1, 1, false)?.ok()
        })
    }
}
