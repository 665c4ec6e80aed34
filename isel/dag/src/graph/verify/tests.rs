//! Each test builds a small DAG that is right, and the same DAG with one invariant broken.

use dagsmith_desc::{Machine, Op, Reg, TargetOptions, Ty};
use dagsmith_mir::{InstFlags, MachineFunction, Register};

use super::{FoldedLoad, Subject, verify};
use crate::graph::{Dag, Legality, Memory, Node, NodeId, Value};

const WORD: Ty = Ty::i16;
const LIVE_IN: Reg = Reg(1);

fn tiny16() -> Machine {
    Machine::new(&dagsmith_tiny16::TINY16, TargetOptions::default()).unwrap()
}

/// A DAG with two unrelated values from other blocks.
fn start() -> (Dag, [Value; 2]) {
    let mut dag = Dag::default();
    dag.clear();
    let inputs = [0, 1].map(|index| dag.virtual_reg(WORD, Register::from_virtual(index)));
    (dag, inputs)
}

fn copy_to(dag: &mut Dag, reg: Register, operands: &[Value]) -> NodeId {
    dag.add(Node::new(Op::copy_to_reg, Ty::none).with_register(reg), operands)
}

/// Ends `dag` after `chain`, with `value` alive, and gives the verifier's complaint.
fn complaint(mut dag: Dag, value: Value, chain: Value, folded_loads: &[FoldedLoad]) -> String {
    let export = copy_to(&mut dag, Register::from_virtual(9), &[value, Dag::ENTRY]);
    dag.root = Some(dag.token_factor(&[export.chain(), chain]));
    let machine = tiny16();
    let mut function = MachineFunction::default();
    let block = function.new_block();
    function[block].live_ins.insert(LIVE_IN);
    let subject = Subject {
        machine: &machine,
        function: &function,
        block,
        dag: &dag,
        legality: Legality::Types,
        folded_loads,
    };
    verify(&subject).err().map(|fault| fault.message).unwrap_or_default()
}

#[test]
fn a_store_must_follow_a_load_that_it_may_overwrite() {
    let check = |is_chained: bool, is_next_word: bool| {
        let (mut dag, [p, q]) = start();
        let load = dag.load(WORD, p, Dag::ENTRY, Memory::aligned(2));
        let two = dag.constant(WORD, 2);
        let address = if is_next_word { dag.op(Op::add, WORD, &[p, two]) } else { q };
        let chain = if is_chained { load.chain() } else { Dag::ENTRY };
        dag.origin = Some(dagsmith_mir::Origin(1));
        let store = dag.store(WORD, two, address, chain, Memory::aligned(2));
        complaint(dag, load.value(), store, &[])
    };
    assert_eq!(check(true, false), "");
    assert_eq!(check(false, true), "");
    assert_eq!(check(false, false), "is not ordered after a `load` that it may conflict with");
}

#[test]
fn a_load_is_not_folded_past_a_store() {
    let (mut dag, [p, q]) = start();
    let load = dag.load(WORD, p, Dag::ENTRY, Memory::aligned(2));
    let store = dag.store(WORD, q, q, load.chain(), Memory::aligned(2));
    let sum = dag.op(Op::add, WORD, &[load.value(), q]);
    let folded = [FoldedLoad { load, user: sum.node() }];
    assert_eq!(complaint(dag, sum, store, &folded), "is folded into a user past a write");
}

#[test]
fn nothing_stands_between_glued_nodes() {
    let check = |is_between: bool| {
        let (mut dag, [x, y]) = start();
        let early = (!is_between).then(|| dag.op(Op::xor, WORD, &[x, y]));
        let first = copy_to(&mut dag, Reg(2).into(), &[x, Dag::ENTRY]);
        let value = early.unwrap_or_else(|| dag.op(Op::xor, WORD, &[x, y]));
        let second = copy_to(&mut dag, Reg(3).into(), &[value, first.chain(), first.glue()]);
        complaint(dag, x, second.chain(), &[])
    };
    assert_eq!(check(false), "");
    assert_eq!(check(true), "is parted from the node that it is glued to");
}

#[test]
fn a_call_sequence_is_closed_and_holds_no_other_call() {
    let check = |inner: Op, is_closed: bool| {
        let (mut dag, [x, y]) = start();
        let start = dag.add(Node::new(Op::callseq_start, Ty::none), &[Dag::ENTRY]);
        let callee = dag.op(inner, WORD, &[x, y]);
        let site = dag.new_site(&[], InstFlags::empty());
        let call = dag.add(Node::new(Op::call, Ty::none).with_site(site), &[callee, start.chain()]);
        if !is_closed {
            dag.root = Some(call.chain());
            let fault = super::sequences::check_calls(&tiny16(), &dag, &dag.live_nodes());
            return fault.unwrap_err().message;
        }
        let end = dag.add(Node::new(Op::callseq_end, Ty::none), &[call.chain(), call.glue()]);
        complaint(dag, x, end.chain(), &[])
    };
    assert_eq!(check(Op::add, true), "");
    assert_eq!(check(Op::mul, true), "may become a call inside a call sequence");
    assert_eq!(check(Op::add, false), "is never closed");
}

#[test]
fn live_in_registers_are_read_first() {
    let (mut dag, [x, y]) = start();
    let product = dag.op(Op::mul, WORD, &[x, y]);
    let read = Node::new(Op::copy_from_reg, WORD).with_register(Register::from(LIVE_IN));
    let argument = dag.add(read, &[Dag::ENTRY]).value();
    let sum = dag.op(Op::add, WORD, &[product, argument]);
    assert_eq!(
        complaint(dag, sum, Dag::ENTRY, &[]),
        "reads a live-in register that may have been overwritten"
    );
}

#[test]
fn types_agree_and_are_legal() {
    let (mut dag, [x, y]) = start();
    let wide = dag.op(Op::zext, Ty::i64, &[x]);
    let sum = dag.op(Op::add, WORD, &[wide, y]);
    assert_eq!(complaint(dag, sum, Dag::ENTRY, &[]), "has the illegal type i64");

    let (mut dag, [x, _]) = start();
    let same = dag.op(Op::trunc, WORD, &[x]);
    assert_eq!(complaint(dag, same, Dag::ENTRY, &[]), "cannot give i16 from [i16]");
}
