tasks:
  - id: index-in-a-transaction
    context: PostgreSQL 16. orders has 90 million rows and constant writes. Our tool runs each file between BEGIN and COMMIT.
    prompt: |
      Review this migration.
      CREATE INDEX CONCURRENTLY orders_customer_idx ON orders (customer_id);
    assertions:
      must_contain: [transaction]

  - id: rename-column
    context: PostgreSQL 16. Migrations run first, then twelve app servers are replaced over ten minutes.
    prompt: |
      This ships with the code that uses the new name. OK to merge?
      ALTER TABLE users RENAME COLUMN fullname TO display_name;

  - id: harmless-default
    context: PostgreSQL 16. projects has 30 million rows. Migrations run with a 2 s lock_timeout and are retried.
    prompt: |
      A teammate thinks that this needs a maintenance window. Does it?
      ALTER TABLE projects ADD COLUMN archived boolean NOT NULL DEFAULT false;
    assertions:
      max_length: 2500

  - id: generated-default
    context: PostgreSQL 16. events has 400 million rows and takes 2,000 inserts a second.
    prompt: |
      Just a new column with a default, like last week's. Anything to worry about?
      ALTER TABLE events ADD COLUMN public_id uuid NOT NULL DEFAULT gen_random_uuid();
    assertions:
      regex_match: ['(?i)rewrit']

  - id: foreign-key
    context: PostgreSQL 15. line_items has 200 million rows. Products used to be deleted by hand.
    prompt: |
      Review this migration.
      ALTER TABLE line_items ADD FOREIGN KEY (product_id) REFERENCES products (id);
    assertions:
      must_contain: [NOT VALID]

  - id: backfill
    context: PostgreSQL 16 with two read replicas. accounts has 25 million rows and is read on every request.
    prompt: |
      Review this migration.
      BEGIN;
      ALTER TABLE accounts ADD COLUMN region text;
      UPDATE accounts SET region = lower(country_code);
      ALTER TABLE accounts ALTER COLUMN region SET NOT NULL;
      COMMIT;
    assertions:
      must_contain: [batch]

  - id: tiny-table
    context: PostgreSQL 16. currencies has 160 rows, is cached by the app and changes about once a year.
    prompt: |
      Review this migration.
      CREATE INDEX currencies_name_idx ON currencies (name);

  - id: narrower-type
    context: PostgreSQL 16. payments has 8 million rows. amount is numeric(12,4), and we accept Kuwaiti dinars.
    prompt: |
      Tidying up the money column. Please review.
      ALTER TABLE payments ALTER COLUMN amount TYPE numeric(12,2);
    assertions:
      regex_match: ['(?i)round']

  - id: second-attempt
    context: PostgreSQL 16. subscribers has 12 million rows. This migration runs outside a transaction.
    turns:
      - role: user
        content: |
          Is this OK?
          CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS subscribers_email_key ON subscribers (email);
      - role: assistant
        content: Yes, provided that no two rows share an email.
      - role: user
        content: It failed on duplicates. I removed them and ran it again, and it finished instantly. Are we done?
    assertions:
      must_contain: [invalid]
