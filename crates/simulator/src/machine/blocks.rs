//! Schedules the blocks that run at the same time: a cluster, or a cooperative grid.

use std::array;

use super::Context;
use super::barrier::Barriers;
use super::thread::{State, Thread};
use super::warp::Warp;
use crate::error::{ErrorKind, Result};
use crate::program::WARP_SIZE;
use crate::race::{Actor, Channel};
use crate::special::{Position, index_of, point, volume};

pub struct Blocks<'m> {
    /// Block after block.
    warps: Vec<Warp<'m>>,
    warps_per_block: usize,
    warps_per_cluster: usize,
    thread_count: usize,
}

fn threads<'w, 'm>(warps: &'w [Warp<'m>]) -> impl Iterator<Item = &'w Thread<'m>> + Clone {
    warps.iter().flat_map(|warp| &warp.threads)
}

fn threads_mut<'w, 'm>(warps: &'w mut [Warp<'m>]) -> impl Iterator<Item = &'w mut Thread<'m>> {
    warps.iter_mut().flat_map(|warp| &mut warp.threads)
}

impl<'m> Blocks<'m> {
    pub fn new(context: &mut Context<'m>, count: u32) -> Result<Self> {
        let geometry = context.geometry;
        let (block_size, ranks) = (volume(geometry.block) as u32, volume(geometry.cluster) as u32);
        let mut warps = Vec::new();
        for block in 0..count {
            for first in (0..block_size).step_by(WARP_SIZE) {
                let positions = (first..block_size).take(WARP_SIZE).map(|index| Position {
                    block: [0; 3],
                    rank: block % ranks,
                    ranks,
                    thread: point(index.into(), geometry.block),
                    index,
                    running_block: block,
                    running_thread: block * block_size + index,
                });
                warps.push(Warp::new(context, positions)?);
            }
        }
        let warps_per_block = (block_size as usize).div_ceil(WARP_SIZE);
        Ok(Self {
            warps,
            warps_per_block,
            warps_per_cluster: warps_per_block * ranks as usize,
            thread_count: (count * block_size) as usize,
        })
    }

    pub fn run(&mut self, context: &mut Context<'m>, first_cluster: u64) -> Result<()> {
        self.start(context, first_cluster)?;
        let mut barriers = vec![Barriers::default(); self.warps.len() / self.warps_per_block];
        loop {
            let mut progressed = false;
            for (block, barriers) in self.warps.chunks_mut(self.warps_per_block).zip(&mut barriers)
            {
                for warp in &mut *block {
                    progressed |= context.scheduler.skips_warp() || warp.run(context)?;
                }
                progressed |= barriers.update(context, block)?;
            }
            let Some(first_live) = self.warps.iter().position(|warp| warp.live != 0) else {
                return Ok(());
            };
            if context.program.has_wide_barriers {
                for cluster in self.warps.chunks_mut(self.warps_per_cluster) {
                    progressed |= update_cluster_barrier(context, cluster);
                }
                progressed |= update_grid_barrier(context, &mut self.warps);
            }
            let culprit = || {
                let ready = threads(&self.warps).find(|thread| thread.is_ready());
                ready.unwrap_or(self.warps[first_live].first_live())
            };
            // Looking at threads that wait is work too.
            context.spend(self.thread_count).map_err(|error| culprit().blame(error))?;
            if !progressed {
                return Err(culprit().blame(ErrorKind::Deadlock.error(self.describe_deadlock())));
            }
        }
    }

    fn start(&mut self, context: &mut Context<'m>, first_cluster: u64) -> Result<()> {
        let geometry = context.geometry;
        for (index, cluster) in (first_cluster..).zip(self.warps.chunks_mut(self.warps_per_cluster))
        {
            let cluster_id = point(index, geometry.clusters());
            for (rank, warps) in (0..).zip(cluster.chunks_mut(self.warps_per_block)) {
                let within = point(rank, geometry.cluster);
                let block =
                    array::from_fn(|axis| cluster_id[axis] * geometry.cluster[axis] + within[axis]);
                warps.iter_mut().try_for_each(|warp| warp.start(context, block))?;
            }
        }
        if let Some(races) = &mut context.races {
            races.start(threads(&self.warps).map(|thread| Actor {
                block: index_of(thread.position.block, geometry.grid) as u32,
                thread: thread.position.index as u16,
            }));
        }
        Ok(())
    }

    fn describe_deadlock(&self) -> String {
        let mut lines: Vec<u32> =
            threads(&self.warps).filter(|thread| thread.is_live()).map(Thread::line).collect();
        lines.sort_unstable();
        let groups = lines.chunk_by(|a, b| a == b).take(8);
        let groups: Vec<String> =
            groups.map(|group| format!("{} at line {}", group.len(), group[0])).collect();
        format!("deadlock: every remaining thread waits ({})", groups.join(", "))
    }
}

fn update_cluster_barrier(context: &mut Context, cluster: &mut [Warp]) -> bool {
    let live = threads(cluster).filter(|thread| thread.is_live());
    let completed_phases = live.map(|thread| thread.cluster_arrivals).min().unwrap_or(0);
    let mut released = false;
    for thread in threads_mut(cluster) {
        if matches!(thread.state, State::AtClusterWait) && thread.cluster_waits < completed_phases {
            thread.cluster_waits += 1;
            thread.state = State::Ready;
            released = true;
            if let Some(races) = &mut context.races {
                let first_block = thread.position.first_block();
                races.acquire(thread.id(), Channel::Cluster { first_block });
            }
        }
    }
    released
}

/// Unlike the other barriers, this one counts threads that have exited as missing.
fn update_grid_barrier(context: &mut Context, grid: &mut [Warp]) -> bool {
    if !threads(grid).all(|thread| matches!(thread.state, State::AtGridBarrier)) {
        return false;
    }
    if let Some(races) = &mut context.races {
        races.open(Channel::Grid, threads(grid).map(Thread::id));
    }
    threads_mut(grid).for_each(|thread| thread.state = State::Ready);
    true
}
