# Each task is answered with and without the skill, and a judge compares the two answers.
# Ask as a real user would, and don't repeat the skill's rules here.
tasks:
  - id: file-too-large
    prompt: Write the message for someone who uploads a 40 MB photo when the limit is 25 MB.
    context: A photo-printing shop. Most customers are on their phones.
    assertions:
      must_contain: ["25"]

  - id: card-declined
    prompt: Write the message for a card that the bank declined without giving a reason.
    context: A checkout page. The basket is kept, and nothing was charged.

  - id: rewrite-exception
    prompt: 'Users see "IntegrityError: duplicate key users_email_key" at sign-up. Replace it.'
    assertions:
      must_not_contain: [users_email_key]

  - id: lost-connection
    prompt: The connection drops while someone edits a document. What should the banner say?
    context: Edits are saved on the device and sync when the connection returns.

  - id: expired-link
    turns:
      - role: user
        content: Our password reset links last one hour, and people often click them later.
      - role: assistant
        content: What do they see when that happens?
      - role: user
        content: Just "Invalid token". Give me something better.
