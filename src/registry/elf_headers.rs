//! Reads what a program needs from its ELF headers, in one pass over the file.

use std::io::{self, Read};

use elf::abi::{
    DT_NEEDED, DT_RPATH, DT_RUNPATH, DT_STRTAB, EI_NIDENT, PT_DYNAMIC, PT_INTERP, PT_LOAD,
};
use elf::abi::{DT_VERDEF, DT_VERDEFNUM, DT_VERNEED, DT_VERNEEDNUM, VER_FLG_WEAK};
use elf::dynamic::DynamicTable;
use elf::endian::AnyEndian;
use elf::file::{FileHeader, parse_ident};
use elf::gnu_symver::{VerDefIterator, VerNeedIterator};
use elf::segment::{ProgramHeader, SegmentTable};
use elf::string_table::StringTable;

use crate::evidence::layer::Elf;

/// The names of libraries come before the table that points at them, so this much of a file's start is held.
pub const MAX_BUFFERED_BYTES: usize = 2 << 20;
/// For all names of libraries and directories together.
const MAX_NAME_BYTES: usize = 8192;
const MAX_VERSIONS: u64 = 128;
const HEADER_BYTES: u64 = 4096;
const MAX_TABLE_BYTES: u64 = 16 << 10;

/// `start` has been read from the file already. What lies out of reach is left out.
pub fn read_elf(mut start: Vec<u8>, mut rest: impl Read) -> io::Result<Option<Elf>> {
    rest.by_ref().take(HEADER_BYTES).read_to_end(&mut start)?;
    let Some((header, segments)) = headers(&start) else {
        return Ok(None);
    };
    let segment = |kind| segments.iter().find(|segment| segment.p_type == kind);
    let mut elf = Elf {
        machine: header.e_machine,
        ..Elf::default()
    };
    let Some(dynamic) = segment(PT_DYNAMIC) else {
        return Ok(Some(elf));
    };

    let end = dynamic
        .p_offset
        .saturating_add(dynamic.p_filesz.min(MAX_TABLE_BYTES));
    let wanted = end
        .min(MAX_BUFFERED_BYTES as u64)
        .saturating_sub(start.len() as u64);
    start.reserve_exact(wanted as usize);
    rest.by_ref().take(wanted).read_to_end(&mut start)?;
    let mut table = start
        .get(dynamic.p_offset as usize..start.len().min(end as usize))
        .unwrap_or_default()
        .to_vec();
    io::copy(
        &mut rest
            .by_ref()
            .take(dynamic.p_offset.saturating_sub(start.len() as u64)),
        &mut io::sink(),
    )?;
    rest.take((end - dynamic.p_offset).saturating_sub(table.len() as u64))
        .read_to_end(&mut table)?;

    let mut room = MAX_NAME_BYTES;
    let mut text_at = |offset: u64| {
        let bytes = start.get(usize::try_from(offset).ok()?..)?;
        let text = StringTable::new(&bytes[..bytes.len().min(room)])
            .get(0)
            .ok()?;
        room -= text.len();
        Some(text.to_owned())
    };
    elf.loader = segment(PT_INTERP).and_then(|loader| text_at(loader.p_offset));
    let entries: Vec<_> = DynamicTable::new(header.endianness, header.class, &table)
        .iter()
        .take_while(|entry| entry.d_tag != 0)
        .collect();
    let names = entries
        .iter()
        .find(|entry| entry.d_tag == DT_STRTAB)
        .and_then(|entry| offset_of(entry.d_ptr(), &segments));
    let mut texts = |tags: &[i64]| -> Option<Vec<String>> {
        entries
            .iter()
            .filter(|entry| tags.contains(&entry.d_tag))
            .map(|entry| text_at(names?.checked_add(entry.d_val())?))
            .collect()
    };
    if let (Some(libraries), Some(search)) = (texts(&[DT_NEEDED]), texts(&[DT_RPATH, DT_RUNPATH])) {
        (elf.libraries, elf.search) = (libraries, search);
    }
    let value_of = |tag: i64| Some(entries.iter().find(|entry| entry.d_tag == tag)?.d_val());
    let table_of =
        |tag: i64| start.get(usize::try_from(offset_of(value_of(tag)?, &segments)?).ok()?..);
    let count_of = |tag: i64| value_of(tag).filter(|count| *count <= MAX_VERSIONS);
    let mut name_at = |offset: u32| text_at(names?.checked_add(offset.into())?);
    if let (Some(table), Some(count)) = (table_of(DT_VERDEF), count_of(DT_VERDEFNUM)) {
        let versions = VerDefIterator::new(header.endianness, header.class, count, 0, table);
        let all: Option<Vec<_>> = versions
            .map(|(_, mut names)| name_at(names.next()?.vda_name))
            .collect();
        elf.defined_versions = all
            .filter(|all| all.len() as u64 == count)
            .unwrap_or_default();
    }
    if let (Some(table), Some(count)) = (table_of(DT_VERNEED), count_of(DT_VERNEEDNUM)) {
        for (library, versions) in
            VerNeedIterator::new(header.endianness, header.class, count, 0, table)
        {
            let strong = versions
                .take(MAX_VERSIONS as usize)
                .filter(|version| version.vna_flags & VER_FLG_WEAK == 0);
            let versions = strong
                .filter_map(|version| name_at(version.vna_name))
                .collect();
            elf.needed_versions
                .extend(name_at(library.vn_file).map(|library| (library, versions)));
        }
    }
    Ok(Some(elf))
}

fn headers(start: &[u8]) -> Option<(FileHeader<AnyEndian>, Vec<ProgramHeader>)> {
    let header = FileHeader::parse_tail(
        parse_ident(start.get(..EI_NIDENT)?).ok()?,
        &start[EI_NIDENT..],
    )
    .ok()?;
    let table = SegmentTable::new(
        header.endianness,
        header.class,
        start.get(header.e_phoff as usize..).unwrap_or_default(),
    );
    Some((header, table.iter().take(header.e_phnum.into()).collect()))
}

fn offset_of(address: u64, segments: &[ProgramHeader]) -> Option<u64> {
    segments
        .iter()
        .filter(|segment| segment.p_type == PT_LOAD)
        .find_map(|segment| {
            address
                .checked_sub(segment.p_vaddr)
                .filter(|within| *within < segment.p_filesz)?
                .checked_add(segment.p_offset)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_program_names_its_loader_and_libraries_and_a_cut_one_is_no_error() {
        let program = std::fs::read("/bin/sh").unwrap();
        let elf = read_elf(Vec::new(), &program[..]).unwrap().unwrap();
        assert!(
            elf.loader.unwrap().contains("/ld-")
                && elf.libraries.iter().any(|name| name.starts_with("libc."))
        );
        for length in [0, 10, 100, 5000] {
            assert!(
                read_elf(Vec::new(), &program[..length])
                    .unwrap()
                    .is_none_or(|elf| elf.libraries.is_empty())
            );
        }
    }
}
