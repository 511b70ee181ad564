// Inputs to start from. Their answers come from the model, like any others.

const LEASE = `The flat is let for twelve months from 1 March. Rent is due on the first day of each month.

Tenants may keep a cat, but dogs are not allowed in the building. Bicycles belong in the courtyard shed.

The landlord pays for water and heating. Electricity is billed to the tenant.`;

export const CLAIMS = [
  { name: "Supported", chunks: [LEASE], claim: "Heating is paid for by the landlord." },
  { name: "Contradicted", chunks: [LEASE], claim: "Tenants are allowed to keep a dog." },
  { name: "Not stated", chunks: [LEASE], claim: "The kitchen has a dishwasher." },
  {
    name: "A RAG answer",
    chunks: LEASE.split("\n\n"),
    question: "Who pays for heating, and can I keep a dog?",
    claim: "Happy to help! The landlord pays for heating. Tenants are allowed to keep a dog.",
  },
];

export const QUESTIONS = [
  {
    name: "A support ticket",
    state:
      "I was charged twice for my March invoice. This is the third time I have written, and I am furious. Please give me my money back.",
    questions: [
      ["refund", { type: "noul", instructions: "Does the customer ask for a refund?" }],
      [
        "topic",
        {
          type: "choice",
          instructions: "What is the message about?",
          criteria: { billing: null, shipping: null, "a technical fault": null },
        },
      ],
      [
        "mood",
        {
          type: "score",
          instructions: "How does the customer feel?",
          criteria: ["calm", "annoyed", "furious"],
        },
      ],
    ],
  },
  {
    name: "A product review",
    state: "The kettle arrived a week late, but it boils quickly and looks lovely. I would buy it again.",
    questions: [
      ["late", { type: "noul", instructions: "Was the delivery late?" }],
      [
        "opinion",
        {
          type: "choice",
          instructions: "What is the opinion of the product?",
          criteria: { positive: null, negative: null },
        },
      ],
    ],
  },
];
