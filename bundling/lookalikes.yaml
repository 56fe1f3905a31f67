# Model-written templates for lookalikes.py. In a question, {it} is the subject or a pronoun; in a statement, # is a digit.
families:
  - subjects: [otters, herons, badgers, geckos, camels, moles, swifts, lynxes, newts]
    pronoun: they
    is: [common in the north, shy and seldom seen, protected by law]
    verb: are
    facts:
      - asks: ["What do {it} feed on?", "What food do {it} like?"]
        says: ["They feed on insects and worms.", "They eat whatever they can catch.", "Their diet is mostly plants."]
      - asks: ["How old do {it} get?", "What lifespan do {it} have?"]
        says: ["They live for about ## years.", "Few get older than # years."]
      - asks: ["How quickly do {it} move?", "What speed do {it} reach?"]
        says: ["They can move at ## km an hour.", "Their top speed is ## mph."]
      - asks: ["Where do {it} sleep?", "Where do {it} nest?"]
        says: ["They sleep in hollow trees.", "Their nests are hidden among rocks."]
      - asks: ["How many young do {it} have?", "When do {it} breed?"]
        says: ["They have # young each spring.", "They breed in May, and raise # young."]
      - asks: ["How heavy are {it}?", "How much do {it} weigh?"]
        says: ["An adult weighs ## kg.", "They weigh up to ### grams."]
  - subjects: [bakers, drivers, interns, night staff, contractors, cleaners, trainees]
    pronoun: they
    is: [part of the operations team, hired through the main office]
    verb: are
    facts:
      - asks: ["How much holiday do {it} get?", "how many days off do {it} have"]
        says: ["They get 2# days of holiday a year.", "Annual leave is 2# days."]
      - asks: ["When are {it} paid?", "what day do {it} get their wages"]
        says: ["They are paid on the 2#th of the month.", "Wages arrive every Friday."]
      - asks: ["What do {it} wear?", "do {it} need a uniform"]
        says: ["They wear a green jacket.", "No uniform is required."]
      - asks: ["How much notice must {it} give?", "how do {it} resign"]
        says: ["They give # weeks of notice in writing.", "A letter one month ahead ends the contract."]
      - asks: ["Can {it} park here?", "where do {it} park"]
        says: ["They may park in the yard.", "Parking costs £# a day."]
  - subjects: [Lake Orrow, Lake Tessaly, Loch Brannoch, Lake Ulmsee, Lake Karvi, Loch Dunmere]
    is: [a freshwater lake in the uplands, a glacial lake, a reservoir in a wooded valley]
    facts:
      - asks: ["How deep is {it}?", "What depth does {it} reach?"]
        says: ["It is ## metres deep.", "The bottom lies ### feet below the surface.", "It reaches a depth of ## metres."]
      - asks: ["How big is {it}?", "What area does {it} cover?"]
        says: ["It covers ## square kilometres.", "Its surface measures ### hectares.", "It is ## square miles in area."]
      - asks: ["When does {it} freeze?", "Does {it} ice over?"]
        says: ["It freezes in January.", "Ice forms from December to March."]
      - asks: ["Where does {it} drain?", "Where does {it} empty?"]
        says: ["It drains into the northern marshes.", "Its outflow is a stream at the southern tip.", "It empties into a canal."]
      - asks: ["What fish does {it} have?", "What lives in {it}?"]
        says: ["Pike and perch live in it.", "Anglers catch trout and char.", "It has fish of ## species."]
      - asks: ["How did {it} form?", "How old is {it}?"]
        says: ["It formed ##,000 years ago behind a landslide.", "It is #,000 years old, and was carved by ice."]
  - subjects: [the toaster, the air fryer, the dehumidifier, the steam iron, the juicer, the heater]
    is: [our best-selling model, a compact appliance for small homes, new this year]
    facts:
      - asks: ["How much does {it} weigh?", "How heavy is {it}?"]
        says: ["It weighs #.# kg.", "Its mass is ### grams.", "It is a light # pounds."]
      - asks: ["How much power does {it} use?", "What wattage is {it}?"]
        says: ["It uses ##0 watts of power.", "The rating is 1,#00 W.", "It draws #.# kW."]
      - asks: ["How do I clean {it}?", "Can I wash {it}?"]
        says: ["Clean it with a dry brush.", "Wipe the outside with a damp cloth.", "Never wash it under a tap."]
      - asks: ["How much does {it} cost?", "What price is {it}?"]
        says: ["It costs £##.", "The recommended price is $##.", "Shops sell it for ## euros."]
      - asks: ["Where is {it} made?", "Where does {it} come from?"]
        says: ["It is made in Portugal.", "Our Polish factory assembles it.", "It comes from a plant in Vietnam."]
      - asks: ["How loud is {it}?", "Is {it} noisy?"]
        says: ["It is as loud as a fridge, at ## dB.", "Expect ## decibels at full speed."]
      - asks: ["When does {it} switch off?", "Does {it} stop by itself?"]
        says: ["It switches off after ## minutes.", "A timer cuts the current after # hours.", "It stops by itself when it overheats."]
  - subjects: [Ilse Varnhagen, Rosa Quintrell, Maud Ekeland, Noor Tavassi, Edith Pallory, Agnes Dorovic]
    pronoun: she
    is: [a painter of harbour scenes, a novelist and translator, an architect]
    facts:
      - asks: ["Where was {it} born?", "Where did {it} come from?"]
        says: ["She was born in Ghent.", "Her birthplace was a farm near Tartu.", "She came from Porto."]
      - asks: ["When did {it} die?", "When did {it} pass away?"]
        says: ["She died in 19##.", "Her death came in the winter of 19##.", "She lived until 19##."]
      - asks: ["Where did {it} study?", "Where was {it} educated?"]
        says: ["She studied in Vienna.", "Her degree was from Leiden.", "She was educated at a convent in Lyon."]
      - asks: ["Who did {it} marry?", "Did {it} have a husband?"]
        says: ["She married the printer Jon Aske.", "Her husband was a ship's doctor.", "Her wedding to Paul Renn took place in secret."]
      - asks: ["What prizes did {it} win?", "Did {it} get any awards?"]
        says: ["She won the Halden Prize twice.", "The academy gave her its gold medal."]
      - asks: ["When did {it} retire?", "When did {it} stop working?"]
        says: ["She retired at the age of 6#.", "Failing sight ended her career at 5#.", "She stopped working at 7#."]
  - subjects: [Brindle, Quayside, Tarnlog, Vexmark, Hollowtree, Pinnace]
    is: [a library for parsing logs, a command-line backup tool, a small job scheduler]
    facts:
      - asks: ["How do I install {it}?", "Where do I get {it}?"]
        says: ["Install it with your package manager.", "Binaries are on the releases page.", "Get it by cloning the repository and running make."]
      - asks: ["What licence does {it} have?", "Is {it} open source?"]
        says: ["It has the MIT licence.", "The code is released under the GPL.", "It is open source, under BSD terms."]
      - asks: ["What does {it} run on?", "Which systems does {it} support?"]
        says: ["It runs on Linux and macOS.", "Builds exist for Windows only.", "It supports any POSIX system."]
      - asks: ["Where does {it} keep settings?", "How do I configure {it}?"]
        says: ["It keeps settings in a TOML file in your home folder.", "Options come from environment variables.", "Configure it with flags."]
      - asks: ["Who maintains {it}?", "Who wrote {it}?"]
        says: ["A team of volunteers maintains it.", "Its authors work at a university.", "Two students wrote it."]
      - asks: ["Which port does {it} use?", "Where does {it} listen?"]
        says: ["It uses port 8###.", "It listens on localhost:9###.", "Clients connect to 7### over TCP."]
  - subjects: [the Harbour Museum, the Weavers Gallery, the Salt House, the Tram Depot, the Old Mint, the Glass Pavilion]
    is: [a museum of local history, an exhibition hall, a former warehouse that now shows art]
    facts:
      - asks: ["When does {it} open?", "What hours does {it} keep?"]
        says: ["It opens at nine every day.", "Visitors are admitted from 10:00 to 17:00.", "Its hours are noon to six."]
      - asks: ["How much is {it} to visit?", "Is {it} free?"]
        says: ["It is free to visit.", "Tickets are # euros.", "Adults pay £1# at the door."]
      - asks: ["How do I get to {it}?", "Where is {it}?"]
        says: ["Take bus ## to get to it.", "It is beside the town hall.", "The address is ## Ropewalk Lane."]
      - asks: ["When was {it} built?", "How old is {it}?"]
        says: ["It was built in 18##.", "The building dates from 17##.", "It is 1## years old."]
      - asks: ["Does {it} have a cafe?", "Does {it} serve food?"]
        says: ["It has a cafe on the roof.", "Lunch is available in the courtyard restaurant.", "It serves no food."]
      - asks: ["Does {it} allow photos?", "Does {it} let you take pictures?"]
        says: ["It allows photos without flash.", "Cameras must be left in the cloakroom."]
  - subjects: [the Starter plan, the Team plan, the Studio plan, the Campus plan, the Archive plan, the Agency plan]
    is: [meant for small projects, our most popular subscription, for organisations with several offices]
    facts:
      - asks: ["How much does {it} cost?", "How expensive is {it}?"]
        says: ["It costs $## a month.", "The fee is ### euros a year.", "You pay £# for each seat."]
      - asks: ["How much storage does {it} include?", "How much space does {it} give me?"]
        says: ["It includes ##0 GB of storage.", "Files may take up # TB.", "It gives you ## GB of space."]
      - asks: ["How many users does {it} allow?", "How many people can share {it}?"]
        says: ["It allows ## users.", "Up to # colleagues may join.", "It can be shared by ## people."]
      - asks: ["How do I cancel {it}?", "Can I end {it} early?"]
        says: ["Cancel it on the billing page.", "Leaving takes ## days' notice by email.", "You can end it at any time."]
      - asks: ["What support does {it} come with?", "Does {it} include help?"]
        says: ["It comes with support by phone.", "Our engineers answer tickets within # hours."]
      - asks: ["Does {it} have a trial?", "Can I try {it} first?"]
        says: ["It has a trial of 1# days.", "The first month is on us.", "You can try it for a week."]

tables:
  - title: Fault codes
    key: F5##
    row: "Fault {key}: sensor ## has lost its signal."
    asks: ["What is fault {key}?", "The display shows {key}. What does that mean?", "{key}"]
  - title: Alarms
    key: AL21##
    row: "Alarm {key} indicates that tank ## is nearly empty."
    asks: ["What does alarm {key} indicate?", "why am I getting {key}", "Explain {key}."]
  - title: Spare parts
    key: 77##
    row: "Part: {key}; Price: £##; Shelf: ##"
    asks: ["How much is part {key}?", "Which shelf has {key}?"]
  - title: Rooms
    key: B3##
    row: "Room {key} seats ## people."
    asks: ["How many people does room {key} seat?", "How big is {key}?"]
  - title: Diagnostics
    key: W10##
    row: "Warning {key} is raised when rule ## is broken."
    asks: ["What does warning {key} mean?", "When is {key} raised?"]
  - title: Shifts
    key: 202#-0#-1#
    row: "Day: {key}; Team: T#; Parcels: ###"
    asks: ["How many parcels went out on {key}?", "Who worked on {key}?", "what was shipped {key}"]
  - title: Meter readings
    key: 1# June 202#
    row: "Date: {key}; Site: S##; kWh: ####"
    asks: ["How much power was used on {key}?", "What did the meter show on {key}?", "Which site was read on {key}?"]
  - title: Visits
    key: "October 2#, 201#"
    row: "When: {key}; Guests: ###; Takings: £####"
    asks: ["How many people came on {key}?", "How much money did we make on {key}?"]
  - title: Invoices
    key: INV-####
    row: "Number: {key}; Amount: ###.##; Due: 1# May"
    asks: ["How much do we owe for {key}?", "When must {key} be paid?"]
