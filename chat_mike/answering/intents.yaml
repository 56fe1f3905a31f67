# Model-written examples of what a message can be for. intents.py learns from their meaning, so they need not
# foresee every wording. Each is one clause. `question` is all that the model should see.
greeting: [
  hello, hi, hey, hi there, hello there, hey you, hiya, howdy, yo, heya, hullo, greetings, good morning, morning,
  good afternoon, good evening, good day, hello again, hi bot, hey assistant, hello my friend, hi everyone, hey mike,
  nice to meet you, pleased to meet you, good to see you, hola, bonjour, hallo, "g'day", "anyone there?",
  "are you there?", "is anybody home?", "how are you?", "how are you doing today?", "how's it going?", "what's up?",
  sup, "how do you do?", "how have you been?", "how is your day?", "how are things?", hope you are well,
  "are you doing ok?", "I'm back", excuse me, sorry to bother you, just saying hi, long time no see]
thanks: [
  thanks, thank you, thank you very much, thanks a lot, many thanks, thanks so much, thanks a million, thx, ty, ta,
  cheers, cheers mate, thank u, thanks again, thanks bot, ok thanks, great thanks, much appreciated, much obliged,
  I appreciate it, I really appreciate your help, "I'm grateful", thanks for your help, thanks for the information,
  thank you for explaining, thanks for the answer, thanks for the instructions, thank you for your time, thanks anyway,
  that was helpful, that helps a lot, very useful, "you've been a great help", you saved my day, "you're a star",
  "you're the best", "that's very kind of you", just what I needed, "that's what I was looking for",
  that answers my question, that solved it, that did the trick, that clears it up, I owe you one, merci, gracias, danke]
praise: [
  great, perfect, awesome, excellent, brilliant, wonderful, fantastic, lovely, cool, nice, neat, sweet, super, amazing,
  wow, haha, lol, interesting, "that's interesting", "that's great", how fascinating, good to know, "I didn't know that",
  good job, well done, nice work, good answer, I love it, it looks great, it turned out really well, very impressive,
  you are clever, you rock, good bot]
farewell: [
  bye, goodbye, bye bye, bye for now, see you, see you later, see ya, see you tomorrow, catch you later, talk to you soon,
  later, good night, farewell, so long, take care, have a nice day, have a good weekend, enjoy your evening,
  until next time, I have to go, gotta run, "I'm off now", "I'm leaving", signing off, "that's all", "that's all for today",
  that will be all, "that's everything I needed", no more questions, I have no further questions, nothing else,
  no thanks, never mind, forget it, it was nice talking to you, "let's stop here", ciao, adios, cheerio, all the best]
complaint: [
  "that's wrong", that is not right, wrong answer, "that's not what I asked", "that doesn't answer my question",
  "that didn't help", not helpful, you misunderstood me, you are useless, you are stupid, bad bot, this is rubbish,
  "you're not making sense", you made a mistake, what a terrible answer, "you're no help at all"]
subjects: [
  "what can I ask?", "what can I ask you about?", "what kind of questions can I ask?", "what should I ask?",
  "what can you do?", "what do you know?", "what do you know about?", "what can you help me with?",
  "how can you help me?", "what can you tell me?", "what can we talk about?", "what questions can you answer?",
  "what topics do you cover?", "which subjects are covered?", "what topics are there?", list the topics,
  show me the available subjects, "what are these documents about?", "what is in the documents?",
  "what documents do you have?", "which files have you read?", "what information do you have?",
  "what's in your knowledge base?", "what do the docs cover?", show me the table of contents, give me an overview of what you know,
  suggest some questions, "what are you good at?", "what are your capabilities?", "what are you for?", "who are you?",
  "what are you?", "what's your name?", "are you a bot?", "are you a real person?", "who am I talking to?",
  introduce yourself, tell me about yourself, "how do I use this chat?", help, help me, I need help, "can you help me?",
  I have a question, "can I ask you something?", quick question]
again: [
  again, say that again, "can you repeat that?", repeat please, repeat the last answer, one more time, "come again?",
  "pardon?", "what did you say?", "I didn't catch that", "could you show me that once more?"]
question: [
  # Handing over the lead, which is for the model's gate to notice.
  tell me more, more, more please, tell me more about it, tell me more about that, say more, "can you tell me more?",
  "could you say a bit more?", "I'd like to know more", I want to hear more about this, give me more details,
  more information, any further details, elaborate, "can you elaborate?", expand on that, explain further, go on,
  please go on, go ahead, continue, please continue, carry on, keep going, keep reading, read on, proceed, move on,
  "don't stop", next, next one, next step, next please, "what next?", "what's next?", "what is the next step?",
  "what comes after that?", "what do I do next?", "what should I do now?", "what now?", "and then?", "then what?", "and?",
  "and after that?", "what happens next?", "what follows?", "what else?", "anything else?", "is there more?",
  "is that all?", "is that it?", "what else does it say?", "what else can you tell me?", "anything else I should know?",
  show me the rest, give me another fact, tell me something else,
  ok, okay, k, alright, all right, right, sure, fine, "yes", yeah, yep, yes please, "no", nope, "yes I am", "I am not", I do, I think so, I agree, "not in my case",
  the second one, not yet, of course, got it, gotcha, understood, I understand, I see, noted, makes sense, fair enough, sounds good, will do, no problem, hmm, uh huh,
  oh, ah, well, so, please, sorry, done, all done, ok done, finished, ready, "I'm ready", I did that, I have done that,
  "that's done", did it, completed, "it's finished", all set, it worked, "let's go", "let's start", one moment,
  # Plain questions and requests.
  "how long is the guarantee?", "when does the shop open?", "where is the head office?", "who founded the company?",
  "what does this error mean?", "how do I reset my password?", "can I cancel my order?", "is parking free?",
  "how many eggs do I need?", "what temperature should the oven be?", "which version is supported?", "what is a mortgage?",
  "does it work offline?", "who won the election?", "what is the capital of Peru?", "what's the weather like?",
  "what time is it?", explain the booking process, describe the battery, list the ingredients, show me an example,
  tell me about volcanoes, tell me a joke, write a poem, give me the phone number, summarise the leave policy,
  # Follow-ups, which lean on what was said.
  "why?", "how?", "when?", "where?", "who?", "how much?", "how many?", "how long?", "which one?", "why is that?", "why not?",
  "how so?", "for how long?", "since when?", "like what?", "what is it?", "what is that?", "what does that mean?",
  "what is it for?", "what does it do?", "what can it do?", "how does it work?", "how do I use it?", "how do I do that?",
  "how do I start?", "where do I begin?", "what do I need?", "what should I do?", "what should I add?", "what should I use?", "is it good?", "is it safe?",
  "is that ok?", "is it ready?", "is that allowed?", "are you sure?", "was it a success?", "did it work?", "how did it go?",
  "how did it end?", "what happened?", "what happened to him?", "what was the result?", "who is he?", "who are they?",
  "what is her name?", "what is it called?", "what was it about?", "how old is she?", "how is he doing?", "what did they do?",
  "what did she say?", "where are they from?", "can I change it?", "what if it fails?", "what are the options?",
  "what about children?", "and the other model?", "and on weekends?", "how about Linux?", "what's the default?",
  # Keywords and problems.
  price, refunds, opening hours, installation, sick leave, password, delivery times, settings, contact, support, warranty,
  python, coffee, Paris, dogs, holidays, error 404, E17, timeout, login, exit codes, overview of billing, step 3, returns,
  my printer is jammed, "it won't start", "it doesn't work", the light is blinking, the screen is blank, I lost my card,
  I was charged twice, I forgot my key, I want a refund, I need a new licence, "I'm moving abroad", "I'm ill today",
  I love skiing, I like jazz, I have two children, I am a student, it is too hot, it makes a noise, "I don't have any butter",
  # The words of small talk, in earnest.
  tell me more about shipping, tell me more about the battery, more about pensions, more details on pricing,
  I want to know more about the author, "can you elaborate on the fees?", "what else did he write?", "what else did she do?",
  "what else is in the box?", "any other albums?", "are there other colours?", "what comes after the interview?",
  "when is the next meeting?", "what was his next film?", "how do I continue a download?", "can I carry on luggage?",
  "can I get more storage?", "how do I thank a customer?", "should I send a thank-you note?", "how do you say hello in French?",
  "how should I greet visitors?", "what is the welcome message?", hello world example, "who sang Hello?",
  "how do I write a goodbye email?", "is there a farewell party?", "when is Thanksgiving?", "what are the morning hours?",
  "how do I log off?", "how do I quit?", "can I leave early?", "how do I stop it?", "how do I repeat an order?", "what does the OK button do?",
  "what can I ask my manager?", "what can I bring?", "what can I eat?", "what questions are asked in the interview?",
  "what topics does the course cover?", "what does the insurance cover?", "what documents do I need?",
  "which files are supported?", "what information do you collect?", "what do you know about whales?",
  "what can you tell me about Rome?", "can you help me with my taxes?", help with printing, I need help with my invoice,
  "where can I get help?", "who can I ask?", "who do I talk to?", I have a question about delivery, "what do you sell?",
  "what do you charge?", "what do you recommend?", "where are you located?", "are you open today?", "do you deliver?",
  "how can I contact you?", "how are you funded?", "how do I make a complaint?", the invoice is wrong, wrong password]
