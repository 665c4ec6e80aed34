use dagsmith::desc::{Extension, Target, extend, features, instructions, lowering, patterns};
use dagsmith::myriscvx::{MYRISCVX32, instructions::R, registers::GPR};

features! { set FEATURES from 32; XMAC "xmac" "multiply and accumulate"; }

instructions! {
    set INSTRUCTIONS where [XMAC];
    form Accumulate: R (rd: GPR, rs1: GPR, rs2: GPR) -> (sum: GPR = rd) "{rd}, {rs1}, {rs2}" [opcode = 0x0b] {
        MAC "mac" [funct7 = 0, funct3 = 0] { sum = (add rd (mul rs1 rs2)) }
    }
}

patterns! {
    set PATTERNS;
    by_name(a: GPR, x: GPR, y: GPR) (intrinsic {lowering::intrinsic_id("llvm.xmac.mac")} a x y) => (MAC a x y);
}

static XMAC_EXTENSION: Extension = Extension {
    features: FEATURES,
    instructions: &[INSTRUCTIONS],
    intrinsics: &["llvm.xmac.mac"],
    patterns: &[PATTERNS],
    ..Extension::EMPTY
};
pub static MY_CORE: Target = extend!(MYRISCVX32, XMAC_EXTENSION);

fn main() -> std::process::ExitCode {
    dagsmith::main(&[&MY_CORE])
}
