// On the page of a module whose names look like HTML: every pane, pass and card shows them as text.

import { all, check, click, menu, run, same } from "./user.js";

function namesStayText() {
  same([document.title, menu("#functions").options[0].text], ["<u>&.ll", '@a"{b}|<u>/é\\&amp;'], "the names");
  const clickAll = () => {
    for (let index = 0; index < all("main [data-k]").length; index += 1) {
      click(all("main [data-k]")[index]);
      check(all("u:not([style], dialog u)").length === 0, "a name has become an element");
    }
  };
  for (const selector of ["#mir select", "#dag .blocks", "#dag .stages", "#functions"]) {
    const select = menu(selector);
    for (const option of Array.from(select.options).filter((it) => !it.disabled)) {
      option.selected = true;
      select.dispatchEvent(new Event("change"));
      clickAll();
    }
  }
}

run(namesStayText);
