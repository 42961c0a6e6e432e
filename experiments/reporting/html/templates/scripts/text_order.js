// The order of texts that hold numbers, such as "[64,32]", "1e-05" beside "auto", or "resnet-18".

// A minus is a sign only where no letter or digit precedes it.
const NUMBER_IN_TEXT = /((?:(?<![\p{L}\d])-)?\d+(?:\.\d+)?(?:e[-+]?\d+)?)/iu;
const collator = new Intl.Collator("en"); // its own numeric order reads 0.3 and 0.03 as equal

/** Compares the numbers in two texts by size, and the words between them alphabetically. */
function compareTexts(a, b) {
  const [aParts, bParts] = [a, b].map((text) => text.split(NUMBER_IN_TEXT)); // the numbers are at odd indices
  for (let index = 0; index < Math.min(aParts.length, bParts.length); index++) {
    const order = index % 2 ? aParts[index] - bParts[index] : collator.compare(aParts[index], bParts[index]);
    if (order) return order;
  }
  return aParts.length - bParts.length || collator.compare(a, b);
}
