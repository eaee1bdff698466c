# In a marathon the extension declares the language. Among several files, the earlier one wins.
profiles:
  marathon:
    .cpp: cpp23-gcc
    .java: java8
    .kt: kotlin
    .py: python3
    .cs: csharp-mono
    .cs_net10: csharp-net10
    .cs_net7: csharp-net10
    .rs: rust
