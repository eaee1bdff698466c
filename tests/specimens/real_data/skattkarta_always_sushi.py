print("sushi")
