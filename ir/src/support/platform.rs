//! The general rows for triples, data layouts, address spaces and clobbers.

use super::Kind::{AddressSpace, Clobber, LayoutItem, TriplePart};
use super::Row;

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    Row::implemented(TriplePart, "linux, none, unknown, elf", "The systems that dagsmith is tested on"),
    Row::implemented(TriplePart, "android, androideabi, fuchsia, liteos, ohos",
        "They may reserve a register or place the canary. Except on Fuchsia and from `android29`, a thread-local variable \
         is an error, since it must be emulated"),
    Row::harmless(TriplePart,
        "amd, csr, fsl, ibm, img, intel, mesa, meta, mti, myriad, nvidia, oe, pc, suse",
        "A vendor changes no code"),
    Row::harmless(TriplePart,
        "ananas, cloudabi, contiki, dragonfly, freebsd, haiku, hermit, hurd, kfreebsd, managarm, minix, netbsd, rtems,
         serenity, solaris",
        "These systems use ELF and the processor's own ABI"),
    Row::harmless(TriplePart,
        "eabi, eabihf, gnu, gnuabi64, gnueabi, gnueabihf, gnueabihft64, gnueabit64, gnuf32, gnuf64, gnusf, gnut64, llvm,
         mlibc, musl, muslabi64, musleabi, musleabihf, muslf32, muslsf",
        "They name a C library, or an ABI of another processor"),
    Row::refused(TriplePart,
        "aix, apple, bridgeos, coff, coreclr, cygnus, cygwin, darwin, driverkit, dxcontainer, emscripten, goff, ios, itanium,
         macabi, macho, macos, macosx, mingw, msvc, simulator, spirv, tvos, uefi, visionos, wasi, wasip1, wasip2, wasip3,
         wasm, watchos, win32, windows, xcoff, xros, zos",
        "dagsmith writes ELF, which that system does not use. Compile the source for a system such as Linux"),
    Row::refused(TriplePart, "gnu_ilp32, gnuabin32, gnux32, muslabin32, muslwali, muslx32, code16",
        "The target has pointers of one width only"),
    Row::refused(TriplePart,
        "cheriotrtos, elfiamcu, lfi, lv2, nacl, openbsd, pauthtest, ps4, ps5, scei, sie",
        "That system has conventions of its own, which dagsmith does not follow"),
    Row::refused(TriplePart,
        "amdhsa, amdpal, amplification, anyhit, callable, closesthit, compute, cuda, domain, geometry, hull, intersection,
         library, mesa3d, mesh, miss, mtia, nvcl, opencl, pixel, raygeneration, rootsignature, shadermodel, vertex, vulkan",
        "They are for graphics processors and accelerators"),

    Row::implemented(LayoutItem, "e, E, p",
        "Byte order and pointers. It is an error if they are not those of the module's target, or if an index is \
         narrower than its pointer"),
    Row::implemented(LayoutItem, "i, f, v, a", "The alignments of types"),
    Row::harmless(LayoutItem, "m, n, S, F", "The target itself says how symbols are named, and code and stack aligned"),
    Row::harmless(LayoutItem, "ni, s", "They speak to the optimiser, or are obsolete"),
    Row::refused(LayoutItem, "P, G, A",
        "Variables and the stack are in address space 0. So is code, unless the target reads its code through that space"),
    Row::refused(LayoutItem, "pe, pu", "A pointer is its address, and nothing more"),

    Row::implemented(AddressSpace, "0", "Ordinary memory"),
    Row::refused(AddressSpace, "1 to 16777215", "The target does not say how to reach that memory"),

    Row::implemented(Clobber, "memory", "Accesses do not move across the statement"),
    Row::harmless(Clobber, "cc",
        "No condition is kept across a statement. Each name of a register that the target declares is implemented"),
];
