// This promptfoo assertion asks a running `synapse-decisions serve`, so the model stays loaded.
const server = process.env.SYNAPSE_DECISION_URL ?? "http://127.0.0.1:8000";
const key = process.env.SYNAPSE_DECISION_SERVER_KEY;

export default async function supported(output, { vars }) {
  const reply = await fetch(`${server}/v1/verify`, {
    method: "POST",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({ claim: output, sources: vars.sources, question: vars.question }),
  });
  if (!reply.ok) throw new Error(`The server replied ${reply.status}: ${await reply.text()}`);
  const answer = (await reply.json()).answers.relation;
  if (answer.value === "supports") return { pass: true, score: 1, reason: "The sources support it." };

  // An answer of one plain sentence has no `sentences`, so its own verdict is used.
  const claims = (answer.sentences ?? [{ ...answer, text: output }]).filter((s) => s.status !== "skipped");
  const unsupported = claims.filter((s) => s.value !== "supports");
  const lines = unsupported.map((s) => `- ${s.value ?? s.reason}: ${s.text}`);
  return {
    pass: false,
    // The score is the share of the sentences that are supported.
    score: unsupported.length ? 1 - unsupported.length / claims.length : 0,
    reason: [`Not supported (${answer.value ?? answer.reason}).`, ...lines].join("\n"),
  };
}
