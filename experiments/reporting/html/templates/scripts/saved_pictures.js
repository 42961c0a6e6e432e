// The buttons that download a picture as a PNG file. A link would have to hold a second copy of the picture.

const download = (filename, href) => element("a", { href, download: filename }).click();

for (const button of document.querySelectorAll("[data-picture]")) {
  const { picture } = button.dataset;
  const figure = [...document.querySelectorAll(".picture")].find(({ dataset }) => dataset.name === picture);
  button.addEventListener("click", () => download(`${picture}.png`, figure.querySelector("img").src));
  button.hidden = false;
}
