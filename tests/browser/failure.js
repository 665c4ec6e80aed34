// On the page of a module whose second function cannot be selected in its second block.

import { all, check, chosen, find, isInSight, run, same, text } from "./user.js";

function opensAtTheFailure() {
  check(text(find("#failure")).includes("-mattr=+zbb"), "the error is shown");
  same([chosen("#functions"), chosen("#dag .blocks")], ["@f", "%2"], "where the page opens");
  const [node, ...others] = all("#dag .node.failed");
  check(text(node).includes("intrinsic") && others.length === 0 && isInSight(node), "the failing node");
  const line = find("#ir .line.failed");
  check(text(line).startsWith("%4 = call i64 @llvm.riscv.orc.b") && isInSight(line), "the failing line");
}

run(opensAtTheFailure);
