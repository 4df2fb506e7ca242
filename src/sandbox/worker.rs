//! A child's life: it takes one task after another, each within hard limits on stack, memory and CPU time.

use std::convert::Infallible;
use std::io::{self, BufReader, BufWriter, Cursor, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

use super::wire::{self, FromChild, OUT_OF_TIME, Task};

const STACK_BYTES: usize = 2 << 20;
const OUTSIDE_THE_HEAP: usize = 4 << 20;
const BETWEEN_CLOCK_READS: Duration = Duration::from_millis(20);
/// A long input earns time as it comes, so that only one that costs far more than its size runs out.
const CPU_TIME_A_BYTE: Duration = Duration::from_micros(2);

/// Gives the result of a task, whose first bytes it is given.
pub type Handler = fn(&Task, Vec<u8>, &Server) -> io::Result<Vec<u8>>;

/// Returns whether the heap is within that many bytes, to which it is then held.
pub type HeapLimiter = fn(usize) -> bool;

/// What a task can ask of the server.
pub struct Server {
    socket: UnixStream,
    limit_heap: HeapLimiter,
    /// Tells the watchdog of more CPU time for the task, or with `None` of its end.
    allowances: Sender<Option<Duration>>,
}

/// Returns when the server has gone.
pub fn run(handle: Handler, limit_heap: HeapLimiter) -> io::Result<()> {
    // A core file could hold a Secret.
    setrlimit(
        Resource::Core,
        Rlimit {
            current: Some(0),
            maximum: Some(0),
        },
    )?;
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (allowances, watched) = mpsc::channel();
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || {
            Server {
                socket,
                limit_heap,
                allowances,
            }
            .serve(handle)
        })?;

    while let Ok(allowance) = watched.recv() {
        let mut end = cpu_time() + allowance.unwrap_or_default();
        loop {
            match watched.recv_timeout(BETWEEN_CLOCK_READS) {
                Ok(Some(more)) => end += more,
                Err(RecvTimeoutError::Timeout) if cpu_time() > end => {
                    std::process::exit(OUT_OF_TIME)
                }
                Err(RecvTimeoutError::Timeout) => {}
                Ok(None) | Err(RecvTimeoutError::Disconnected) => break,
            }
        }
    }
    Ok(())
}

fn cpu_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default()
}

impl Server {
    fn serve(&self, handle: Handler) -> io::Result<Infallible> {
        let (mut incoming, mut outgoing) =
            (BufReader::new(&self.socket), BufWriter::new(&self.socket));
        loop {
            let task: Task = wire::receive(&mut incoming)?;
            self.limit_memory(task.memory)?;
            let first_bytes = wire::receive_bytes(&mut incoming, task.memory)?;
            let started = cpu_time();
            self.allowances
                .send(Some(task.cpu_time))
                .map_err(io::Error::other)?;
            let result = handle(&task, first_bytes, self)?;
            self.allowances.send(None).map_err(io::Error::other)?;
            wire::send(
                &mut outgoing,
                &FromChild::Done {
                    cpu_time: cpu_time() - started,
                },
            )?;
            wire::send_bytes(&mut outgoing, &result)?;
            outgoing.flush()?;
        }
    }

    fn limit_memory(&self, bytes: usize) -> io::Result<()> {
        if (self.limit_heap)(bytes.saturating_sub(OUTSIDE_THE_HEAP)) {
            Ok(())
        } else {
            Err(io::ErrorKind::OutOfMemory.into())
        }
    }

    fn ask(&self, message: &FromChild) -> io::Result<Vec<u8>> {
        wire::send(&self.socket, message)?;
        wire::receive_bytes(&self.socket, usize::MAX)
    }

    /// Waits until the child may have this many bytes in all.
    pub fn raise_memory_to(&self, bytes: usize) -> io::Result<()> {
        self.ask(&FromChild::WantsMemory(bytes))?;
        self.limit_memory(bytes)
    }

    /// The bytes that the server streams to us.
    pub fn input(&self) -> impl Read {
        Input {
            server: self,
            chunk: Cursor::default(),
        }
    }
}

struct Input<'a> {
    server: &'a Server,
    chunk: Cursor<Vec<u8>>,
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let chunk = self.server.ask(&FromChild::WantsInput)?;
            self.server
                .allowances
                .send(Some(CPU_TIME_A_BYTE * chunk.len() as u32))
                .map_err(io::Error::other)?;
            self.chunk = Cursor::new(chunk);
        }
        self.chunk.read(buffer)
    }
}
