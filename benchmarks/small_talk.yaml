# Model-written messages that are not among the examples, though some share a clause with them.
social: [
  "Hello!", "Hey, good morning!", "hi hi", "Evening all", "Well hello", "hey there buddy", "Hi, how are you?",
  "how's life?", "Top of the morning to you", "Hello, anybody around?", "helloo", "Good morning to you",
  "hey, how's your day going", "Ahoy", "Hi! Nice to meet you.", "You alright?", "Thanks!", "Thank you kindly.",
  "thanks a bunch", "Cheers, that's really helpful", "Perfect, thanks!", "Brilliant, thank you so much",
  "Appreciate the help", "thnx", "That's exactly what I wanted, thanks", "You're a lifesaver", "ok cool thanks",
  "Awesome, that helps.", "Great, that's all I needed.", "Thanks, that makes sense", "tysm",
  "Thank you, that was very informative.", "Got it, thanks", "Super helpful!", "Nice one", "Splendid", "Goodbye!",
  "Bye now", "See you around", "I'm done for today, bye", "Have a great day!", "Talk later", "cya", "Night night",
  "Thanks, goodbye", "I must be going", "That's it for now", "Take it easy", "ok bye", "I'll be off then",
  "That's incorrect", "you're not very helpful", "Thanks for nothing",
  "Thanks for all your help today, have a lovely evening!"]
subjects: [
  "What can I ask?", "What sort of things can I ask you?", "What are you able to answer?",
  "Which topics do you know about?", "what's covered here?", "What do these files contain?",
  "Hi, what can you do for me?", "What subjects can you help with?", "what kinds of things do you know",
  "Are you human?", "What is this chatbot for?", "What are the documents about?", "what do you have information on?",
  "Give me a list of topics", "What is your purpose?"]
more: [
  "Tell me more.", "Go on", "Please tell me some more", "more!", "Keep talking", "Do continue", "And what else?",
  "Anything more?", "Could you expand on this?", "I'd love to hear more", "ok, what's next?", "Done. Next?",
  "Interesting, go on", "What comes next?", "More detail please", "Is there anything else?", "Thanks! Tell me more.",
  "Can you go into more detail?", "what's after that", "continue please"]
acknowledgement: [
  "ok", "Done.", "Okay, done", "okey dokey", "yup", "I've finished that", "Alright then", "ok I did it"]
question: [
  "Hi, how long is the warranty?", "How do I say thanks to a colleague?", "Tell me more about refunds",
  "Thanks! And the toaster?", "hello world", "Good morning, when do you close?", "thanks, what about sale items",
  "hi how do i install it", "Who wrote Hamlet?", "What is the greeting template?", "How long is it?",
  "Where does it end?", "And the Danube?", "What can I return?", "What can the blender do?",
  "What does the warranty cover?", "help command", "How do I get help?", "next()", "What does continue do?",
  "goodbye message", "Tell me more about Marie Curie", "Tell me about the kettle", "What else did she discover?",
  "Can I bring my dog?", "cheers policy", "How do I say goodbye to my team?", "descaling", "kettle", "E4104", "pip",
  "Who are your suppliers?", "What are your opening hours?", "What's your address?", "What is your return policy?",
  "Are you open on Sundays?", "How do I thank someone?", "What is Hello Kitty?", "more on security", "Go on holiday",
  "night shifts", "morning meetings", "welcome pack", "Who makes it?", "what is this?", "what's it made of",
  "Is it any good?", "thanks bonus", "What are the benefits?", "What are the steps?", "Bye-laws",
  "ok so what about expenses", "I need help installing", "What do you know about radium?",
  "what can I do if it leaks", "Who is she?", "what can I claim?", "See also", "How are you paid?", "Any exceptions?",
  "sign off process", "Thanks. Why?", "Great Barrier Reef", "Good Friday", "okta", "parental leave",
  "Wrong item delivered", "It's broken"]
