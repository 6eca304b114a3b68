//! A recording's folder. It is whole at every step, since its index is written last.

use std::io;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;

use super::arrays::Arrays;
use super::files::{check_writable, create_files, disk_error, write_atomically};
use super::timings_table::{files_of, row, shape};
use crate::base::{Error, FORMAT_VERSION, Result, json_by_lines};
use crate::experiment::{
    LAUNCHES_FILE, LaunchRow, RECORDING_FILE, Recording, RecordingIndex, TIMINGS_FILE, TimedLaunch,
    record_file, short_name,
};

/// Fails if a recording could not be written there without replacing something.
pub fn check_recording_folder(folder: &Path) -> Result<()> {
    let names = [RECORDING_FILE, LAUNCHES_FILE, TIMINGS_FILE, "records"];
    match names
        .map(|name| folder.join(name))
        .into_iter()
        .find(|path| path.symlink_metadata().is_ok())
    {
        Some(path) => {
            Err(Error::bad_input("this exists already, and a recording replaces nothing")
                .at(path.display())
                .help("choose another folder, or delete this one")
                .about("out"))
        }
        None => check_writable(folder),
    }
}

/// Writes a recording that has no records yet.
pub fn start_recording(folder: &Path, recording: &Recording) -> Result<()> {
    let packed = || -> io::Result<Vec<u8>> {
        let names: Vec<_> = recording.builds.iter().map(|build| short_name(build)).collect();
        let mut table =
            csv::Writer::from_writer(GzEncoder::new(Vec::new(), Compression::default()));
        for &TimedLaunch { build, gpu, stream, grid, block, cluster, in_graph, start, time } in
            &recording.launches
        {
            let (kernel, blocks, threads) = (&names[build], &shape(grid), &shape(block.threads));
            let (registers, shared_bytes, start_us, time_us) =
                (block.registers, block.shared, start, time);
            table.serialize(LaunchRow {
                kernel,
                build,
                gpu,
                stream,
                blocks,
                threads,
                registers,
                shared_bytes,
                cluster,
                in_graph,
                start_us,
                time_us,
            })?;
        }
        table.into_inner().map_err(|error| error.into_error())?.finish()
    };
    let launches = packed().map_err(|error| disk_error(folder, &error))?;
    create_files(&[
        (folder.join(LAUNCHES_FILE), launches),
        (folder.join(RECORDING_FILE), index(recording)),
    ])
}

/// Adds its records, and the table of their timings.
pub fn finish_recording(folder: &Path, recording: &Recording) -> Result<()> {
    let packed = || -> io::Result<Vec<_>> {
        let archives = recording.records.par_iter().map(|(launch, record)| {
            let mut arrays = Arrays::new();
            arrays.add_record("", record)?;
            Ok((record_file(*launch), arrays.finish()?))
        });
        let (mut files, timings) = (archives.collect::<io::Result<Vec<_>>>()?, recording.timings());
        let rows: Vec<_> = (timings.iter().zip(&files))
            .map(|(timing, (name, _))| row(timing, ("record", name.clone()), None))
            .collect();
        if !rows.is_empty() {
            files.extend(files_of(&timings, &rows, TIMINGS_FILE)?);
        }
        Ok(files.into_iter().map(|(name, bytes)| (folder.join(name), bytes)).collect())
    };
    create_files(&packed().map_err(|error| disk_error(folder, &error))?)?;
    write_atomically(&folder.join(RECORDING_FILE), &index(recording))
}

fn index(recording: &Recording) -> Vec<u8> {
    let Recording { program, gpus, builds, records, warnings, .. } = recording;
    json_by_lines(&RecordingIndex {
        format_version: FORMAT_VERSION,
        version: env!("CARGO_PKG_VERSION").into(),
        program: program.clone(),
        gpus: gpus.iter().map(|card| card.to_toml()).collect(),
        builds: builds.clone(),
        records: records.iter().map(|(launch, _)| *launch).collect(),
        warnings: warnings.clone(),
    })
    .into()
}
