//! The remote protocol packet by packet, which needs no gdb.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use dagsmith_tests::workdir::{Outcome, Workdir};

use super::{ENDLESS, Running, assembly};

const RV32: &str = "-march=myriscvx32 -text=0x1000 a.s";

/// Starts a server on a free port, and gives its address.
pub(super) fn serve(workdir: &Workdir, flags: &str) -> (Running, String) {
    let mut command = workdir.command(&format!("run --gdb 0 {flags}"));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = Running(command.spawn().unwrap());
    let mut line = String::new();
    BufReader::new(server.0.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    let address = line.trim().strip_prefix("waiting for gdb: target remote ").expect(&line);
    assert!(address.starts_with("127.0.0.1:"), "{line}");
    (server, address.into())
}

struct Client(BufReader<TcpStream>);

impl Client {
    fn connect(address: &str) -> Client {
        Client(BufReader::new(TcpStream::connect(address).unwrap()))
    }

    fn send(&mut self, packet: &str) {
        let sum = packet.bytes().fold(0, u8::wrapping_add);
        self.0.get_mut().write_all(format!("${packet}#{sum:02x}").as_bytes()).unwrap();
    }

    /// The next packet, with its runs of one character written out.
    fn receive(&mut self) -> String {
        let mut body = Vec::new();
        self.0.skip_until(b'$').unwrap();
        self.0.read_until(b'#', &mut body).unwrap();
        self.0.read_exact(&mut [0; 2]).unwrap();
        let mut text = String::new();
        let mut bytes = body[..body.len() - 1].iter();
        while let Some(&byte) = bytes.next() {
            match byte {
                b'*' => {
                    text += &text[text.len() - 1..].repeat(usize::from(bytes.next().unwrap() - 29))
                }
                _ => text.push(byte.into()),
            }
        }
        text
    }

    fn ask(&mut self, packet: &str) -> String {
        self.send(packet);
        self.receive()
    }
}

#[test]
fn ctrl_c_stops_a_running_program() {
    let workdir = assembly(ENDLESS);
    let (mut server, address) = serve(&workdir, RV32);
    let mut client = Client::connect(&address);
    client.send("c");
    server.0.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    client.0.get_mut().write_all(&[3]).unwrap();
    assert_eq!(client.receive(), "S02");
    assert_ne!(client.ask("pa"), "00000000");
    assert_eq!(client.ask("vKill;1"), "OK");
    assert_eq!(server.0.wait().unwrap().code(), Some(0));
}

#[test]
fn a_detached_program_runs_on_with_what_was_changed() {
    let workdir = assembly("nop; add a0, a0, a1; sb a0, -8(zero)");
    let (mut server, address) = serve(&workdir, RV32);
    let mut client = Client::connect(&address);
    let mut registers = client.ask("g");
    assert_eq!(&registers[32 * 8..33 * 8], "00100000");
    registers.replace_range(10 * 8..11 * 8, "28000000");
    assert_eq!(client.ask(&format!("G{registers}")), "OK");
    assert_eq!(client.ask("Pb=02000000"), "OK");
    // Inserted twice, it is gone after one removal.
    for packet in ["Z0,1004,4", "Z0,1004,4", "z0,1004,4", "Z1,1008,4"] {
        assert_eq!(client.ask(packet), "OK");
    }
    assert!(client.ask("c").ends_with("hwbreak:;"));
    assert_eq!(client.ask("p20"), "08100000");
    assert_eq!(client.ask("D"), "OK");
    assert_eq!(server.0.wait().unwrap().code(), Some(42));
}

#[test]
fn bad_requests_are_refused_and_no_file_of_the_host_is_served() {
    let workdir = assembly("nop");
    let (_server, address) = serve(&workdir, RV32);
    let mut client = Client::connect(&address);
    for packet in ["m0,4", "M0,1:00", "pffff", "Pa=00", "G00", "qXfer:features:read:a.s:0,10"] {
        assert!(client.ask(packet).starts_with('E'), "{packet}");
    }
    let path = workdir.path("a.s").display().to_string();
    let path: String = path.bytes().map(|byte| format!("{byte:02x}")).collect();
    assert!(client.ask(&format!("vFile:open:{path},0,0")).starts_with("F-1,"));
    assert_eq!(client.ask("m1000,4"), "13000000");
}

#[test]
fn a_session_that_cannot_start_or_go_on_is_an_error() {
    let workdir = assembly("nop");
    let run = |flags: &str| workdir.run(&format!("run {flags}"));
    run("--gdb - -march=tiny16 a.s").fails(&["gdb does not know tiny16", "--debug"]);
    run("--gdb a.s").fails(&["`a.s` is neither a port nor `-`"]);
    run("--gdb elsewhere:port a.s").fails(&["127.0.0.1 only"]);
    run(&format!("--gdb - {RV32}")).fails(&["gdb has closed the connection"]);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    run(&format!("--gdb {} {RV32}", taken.local_addr().unwrap())).fails(&["cannot listen on port"]);
    Outcome::of(&mut workdir.command(&format!("run --gdb - {RV32}")), "$g#00")
        .fails(&["cannot follow gdb's remote protocol"]);
}
