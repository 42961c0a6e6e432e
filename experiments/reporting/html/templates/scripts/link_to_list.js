// `mlp-sweep ui` serves a report at /sweep/NAME, and the list of sweeps at /.

const isServedByUi = location.protocol === "http:" && /^\/sweep\/[^/]+$/.test(location.pathname);
if (isServedByUi) document.querySelector("nav").prepend(element("a", { href: "/" }, "All sweeps"));
