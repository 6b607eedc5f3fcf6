// Adds and removes the rows of a list in a generated form.

function addRow(list) {
  const pattern = list.querySelector(":scope > template");
  pattern.insertAdjacentHTML("beforebegin", pattern.innerHTML.replaceAll(list.dataset.placeholder, list.dataset.next++));
  pattern.previousElementSibling.querySelector("input:not([type=hidden]), select, textarea")?.focus();
}

document.addEventListener("click", ({ target }) => {
  const list = target.closest(".rows");
  if (target.closest("[data-add-row]")) addRow(list);
  if (target.closest("[data-remove-row]")) {
    target.closest(".list-row").remove();
    list.querySelector(":scope > [data-add-row]").focus();
  }
});
