// A Copy button beside each shell command.

async function copyCommand(command, button) {
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(command);
    button.textContent = "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function addCopyButtons() {
  for (const command of document.querySelectorAll(".command pre:only-child")) {
    const button = element("button", { "aria-live": "polite", onclick: () => copyCommand(command, button) }, "Copy");
    command.after(button);
  }
}

addCopyButtons();
