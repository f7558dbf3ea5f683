<View>
  <Text name="text" value="$text"/>
  <Header value="How many stars does the writer give? Press R once for each star, then Ctrl+Enter." size="5"/>
  <Rating name="rating" toName="text" maxRating="5" icon="star" size="large" hotkey="r" required="true"/>
</View>
