/**
 * 500 facts and 50 paraphrased queries, all model-written. 120 facts were written one by one: 40 that are asked for, each
 * with two on a near subject. The other 380 fill in 19 patterns, and so differ from each other only in names and numbers.
 */

/** A query, the fact that answers it, and two that do not. */
const WRITTEN = `
Which foods could make me ill?|I am allergic to peanuts and shellfish.|My favourite food is mushroom risotto.|Pollen gives me hay fever in May.
When is it forbidden to ship code?|Never deploy to production on a Friday afternoon.|Code is formatted with Prettier before each commit.|Parcels ship from the Leeds warehouse.
What vehicle do I own?|I drive a blue 2019 Skoda Octavia.|The company van is leased until 2028.|My parking space is number 41 on level two.
Who looks after my teeth?|My dentist is Dr Okafor on Bridge Street.|My optician is in the shopping centre.|The neighbour looks after the plants when we travel.
How should dates be written in reports?|Use ISO 8601, year first, for every date in a document.|Reports are written in British English.|The annual report is due on 30 April.
Where do I like to sit on a plane?|Book me an aisle seat on flights.|On trains I prefer the quiet carriage.|I collect air miles with Lufthansa.
What is our pet called?|The family dog, a beagle, is named Biscuit.|The vet is open on Saturday mornings.|Our boat is called Marigold.
How long do we hold on to database backups?|Postgres dumps are retained for 35 days.|The database runs on port 5433.|Laptop backups go to the NAS in the cupboard.
Who has to sign off on big purchases?|Any expense above 2,000 euros needs approval from Ingrid.|Purchases are recorded in Xero.|Sign emails with my first name only.
What time is the daily team meeting?|Stand-up starts at 9:40 every morning.|The team lunch is on Thursdays.|Meetings should be no longer than 45 minutes.
Which tool installs the JavaScript dependencies?|The front end uses pnpm, not npm or yarn, for packages.|Python dependencies are pinned with uv.|JavaScript bundles must stay under 300 kB.
When did I get married?|Our wedding anniversary is 14 June.|My sister is getting engaged in the spring.|My birthday is 2 November.
Why do the accents look garbled in the vendor's spreadsheet?|The supplier's CSV export is encoded in Latin-1, not UTF-8.|The vendor's spreadsheet arrives on the third of the month.|Spreadsheets should have a frozen header row.
What do I drink in the morning?|I start the day with a black coffee, no sugar.|I go for a run in the morning on Tuesdays.|Guests are offered sparkling water.
When does the accounting year end?|Our fiscal year closes on 31 March.|The accountant is Mr Pereira.|The school year ends in mid July.
Which colours must charts avoid?|My manager is colour-blind, so never pair red with green in graphs.|Charts are exported as SVG.|The brand colour is a deep teal.
How do I get onto the internal network from home?|Remote access to the office goes through the WireGuard VPN.|The home router is in the hallway.|The internal wiki is being retired.
What instrument is my daughter learning?|Maya has cello lessons on Wednesdays.|My daughter's school is St Anne's.|I am learning Portuguese.
When is the rubbish picked up?|The bins are collected early on Monday.|The children are picked up at half past three.|Old batteries go to the recycling centre.
Which test fails at random?|The checkout spec is flaky because of a race in the payment mock.|Tests run in a random order in CI.|Test coverage must stay above 80 per cent.
How much does my flat cost each month?|The rent is 1,150 pounds, paid on the first.|The gym costs 32 pounds each month.|The flat has a south-facing balcony.
What medicine do I take?|I have 50 micrograms of levothyroxine before breakfast.|The first aid kit is under the sink.|I take the number 12 bus to work.
Should I indent with tabs?|Source files use four spaces for indentation.|I keep too many browser tabs open.|Lines may be up to 100 characters long.
How long may customers take to pay?|Invoices are due within 30 days of issue.|Customers may pay by card or by transfer.|Salaries go out on the 25th.
Where is the extra key to the house?|A spare front door key is with Mrs Lindqvist next door.|The house was built in 1932.|API keys are rotated every quarter.
How many calls can we make to the weather service?|The forecast API is limited to 60 requests a minute.|Sales calls are logged in HubSpot.|The boiler service is due in October.
When does my travel document run out?|My passport expires in August 2029.|Travel insurance is through the bank.|My driving licence has a motorcycle entitlement.
Do I eat meat?|I have been a vegetarian since university.|The butcher closes at noon on Saturdays.|We eat dinner at seven.
How do I roll back a bad release?|To revert a deployment, run helm rollback with the previous revision.|Release notes are drafted from pull request titles.|Releases are numbered by calendar date.
What size of footwear should be ordered for me?|I wear 43 in shoes.|My shirts are a size medium.|Printer paper is ordered in boxes of five.
Which sport do I watch?|I follow Formula 1 and never miss a race.|My watch needs a new strap.|My son plays in goal for the under-tens.
Who covers for me during holidays?|Tomasz is my deputy whenever I am on leave.|The office closes on public holidays.|The insurance covers water damage.
Where must personal data be kept?|Customer records may only be stored on servers inside the EU.|Personal photos are kept in the Pictures folder.|Test data is regenerated nightly.
Why does the nightly import crash?|The overnight ETL job runs out of memory on files over 2 GB.|Import duties are paid by the courier.|The nightly build is published to the beta channel.
How wordy should replies be?|Keep answers brief, three sentences at most.|Reply to support tickets within a day.|The newsletter is about 800 words.
What should I buy my mother as a present?|Mum loves orchids and historical novels.|My mother lives in Aberdeen.|I present the roadmap every quarter.
When am I not to be disturbed?|No notifications between ten at night and seven in the morning.|I am most productive after lunch.|The fire alarm is tested on Fridays.
What can customers do if they dislike a product?|Goods may be returned for a full refund within 28 days.|Product photos have a white background.|Customers get a discount code on their birthday.
Which editor do I write code in?|I do all my programming in Neovim.|The editor of the newsletter is Paula.|Code reviews need two approvals.
How warm should the house be?|Set the thermostat to 19 degrees in winter.|The house alarm is armed at midnight.|The server room must stay below 24 degrees.
`.trim().split("\n").map((line) => line.split("|"));

const PEOPLE = `Amara Bjorn Chidi Dagny Emeka Farah Goran Hana Idris Jolanta Kenji Leila Mateo Nadia Oskar Priya Quentin
  Rosa Sanjay Thandi`.split(/\s+/);
const SERVICES = `billing search gateway mailer scheduler catalogue identity ledger thumbnail audit pricing inventory
  geocoder translator webhook analytics chat coupon loyalty shipping`.split(/\s+/);
const CLIENTS =
  `Altamira Brightwell Corvid Dunmore Elstree Fennick Galloway Hartwig Isolde Juniper Kestrel Lombard Marlow
  Norcott Oakhaven Pellam Quarrie Redfern Sable Tolland`.split(/\s+/);
const CITIES =
  `Lisbon Oslo Nairobi Toronto Osaka Lyon Krakow Austin Perth Seville Turin Ghent Tallinn Cork Pune Quito Accra
  Basel Malmo Hanoi`.split(/\s+/);
const MONTHS = "January February March April May June July August September October November December".split(" ");
const pick = (list, i) => list[i % list.length];

const PATTERNS = {
  port: (i) => `The ${SERVICES[i]} service listens on port ${8100 + i * 7}.`,
  owner: (i) => `${pick(PEOPLE, i * 3 + 1)} maintains the ${SERVICES[i]} service.`,
  language: (i) => `The ${SERVICES[i]} service is written in ${pick(["Go", "Python", "Rust", "Java", "Elixir"], i)}.`,
  logs: (i) => `Logs of the ${SERVICES[i]} service are deleted after ${7 + i * 4} days.`,
  ticket: (i) =>
    `Ticket OPS-${4410 + i * 13} is about ${pick(["slow", "failed", "doubled"], i)} ${SERVICES[i]} requests.`,
  code: (i) => `Error E${2031 + i * 17} means that the ${SERVICES[i]} ${pick(["queue is full", "token is stale"], i)}.`,
  birthday: (i) => `${PEOPLE[i]}'s birthday is on ${1 + i * 7 % 28} ${pick(MONTHS, i * 5)}.`,
  home: (i) => `${PEOPLE[i]} works from ${pick(CITIES, i * 7 + 2)}.`,
  phone: (i) => `${PEOPLE[i]}'s phone extension is ${210 + i * 3}.`,
  dayOff: (i) => `${PEOPLE[i]} does not work on ${pick(["Mondays", "Wednesdays", "Fridays"], i)}.`,
  joined: (i) => `${PEOPLE[i]} joined the company in ${2012 + i % 13}.`,
  renewal: (i) => `The contract with ${CLIENTS[i]} renews in ${pick(MONTHS, i * 7)}.`,
  contact: (i) => `Our contact at ${CLIENTS[i]} is ${pick(PEOPLE, i * 9 + 4)}.`,
  currency: (i) => `${CLIENTS[i]} is invoiced in ${pick(["euros", "dollars", "pounds", "francs"], i)}.`,
  discount: (i) => `${CLIENTS[i]} gets a discount of ${3 + i} per cent.`,
  order: (i) => `Purchase order ${77120 + i * 31} belongs to ${CLIENTS[i]}.`,
  hotel: (i) => `In ${CITIES[i]} I stay at the ${pick(["Grand", "Station", "Harbour", "Park"], i)} Hotel.`,
  desks: (i) => `The ${CITIES[i]} office has ${8 + i * 3} desks.`,
  lease: (i) => `The lease of the ${CITIES[i]} office ends in ${2027 + i % 6}.`,
};

export const FACTS = [
  ...WRITTEN.flatMap(([, ...facts]) => facts),
  ...Object.values(PATTERNS).flatMap((pattern) => PEOPLE.map((_, i) => pattern(i))),
];

export const QUERIES = [
  ...WRITTEN.map(([query, fact]) => ({ query, fact })),
  ...[
    ["Who is responsible for the geocoder?", PATTERNS.owner(12)],
    ["What was the problem in OPS-4501?", PATTERNS.ticket(7)],
    ["I got E2201, what went wrong?", PATTERNS.code(10)],
    ["When was Jolanta born?", PATTERNS.birthday(9)],
    ["Which city is Kenji based in?", PATTERNS.home(10)],
    ["When is the Fennick agreement up for extension?", PATTERNS.renewal(5)],
    ["What money do we bill Redfern in?", PATTERNS.currency(17)],
    ["Which client sent PO 77244?", PATTERNS.order(4)],
    ["Where do I sleep when visiting Tallinn?", PATTERNS.hotel(12)],
    ["How many people can sit at our site in Accra?", PATTERNS.desks(16)],
  ].map(([query, fact]) => ({ query, fact })),
];
