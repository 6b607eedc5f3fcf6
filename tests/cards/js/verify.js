// Reads {cards, jwks} and prints, for each card, whether the official JavaScript SDK accepts its signature.
import { createPublicKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { verifyAgentCardSignature } from "@a2a-js/sdk";

console.debug = () => {};
const { cards, jwks } = JSON.parse(readFileSync(0, "utf8"));
const verify = verifyAgentCardSignature(async (kid) =>
  createPublicKey({ key: jwks.keys.find((key) => key.kid === kid), format: "jwk" }),
);
const verdicts = cards.map((card) => verify(card).then(() => true, () => false));
console.log(JSON.stringify(await Promise.all(verdicts)));
