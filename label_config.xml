<View>
  <Text name="text" value="$text"/>
  <Header value="How many stars does the writer give? R adds a star, and Ctrl+Enter submits." size="5"/>
  <Rating name="rating" toName="text" maxRating="5" icon="star" size="large" hotkey="r" required="true"/>
</View>
